package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Tool is something that a model can call.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments, an object.
	Schema json.RawMessage
	// Parallel lets a call overlap its parallel neighbours in a reply. Other calls run alone, in order.
	Parallel bool
	// Unchecked hands Run the arguments as they came, for a tool that checks them itself.
	Unchecked bool
	// Run does the work. An error or a panic becomes a failed result, and the loop goes on.
	Run func(ctx context.Context, args json.RawMessage) (Result, error)
}

// Result is what a call gives.
type Result struct {
	// Output is for the model. A failed result's starts with "Error:".
	Output string
	// Title is one line for a log.
	Title    string
	Metadata map[string]any
	Images   []Image
	Failed   bool
}

// Failf returns a failed result. Say how to recover.
func Failf(format string, args ...any) Result {
	return Result{Output: "Error: " + fmt.Sprintf(format, args...), Failed: true}
}

// NewTool makes a tool whose schema is derived from In, a struct. A field is optional if its json
// tag says omitempty, and its jsonschema tag describes it. NewTool panics if In has no schema.
func NewTool[In any](name, description string, run func(context.Context, In) (Result, error)) Tool {
	schema, err := schemaFor[In]()
	if err != nil {
		panic(fmt.Sprintf("agent: tool %s: %v", name, err))
	}
	return Tool{Name: name, Description: description, Schema: schema,
		Run: func(ctx context.Context, args json.RawMessage) (Result, error) {
			var in In
			if err := json.Unmarshal(args, &in); err != nil {
				return Result{}, fmt.Errorf("invalid arguments: %w", err)
			}
			return run(ctx, in)
		}}
}

// Registry holds tools by name. The zero value is ready, and safe for concurrent use.
type Registry struct {
	mu      sync.RWMutex
	tools   []Tool
	schemas map[string]func() (*schema, error)
}

// Register adds a tool. A running agent offers it from its next round.
func (r *Registry) Register(tool Tool) error {
	if tool.Name == "" || tool.Run == nil {
		return errors.New("a tool needs a name and a function")
	}
	if tool.Schema == nil {
		tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.schemas[tool.Name] != nil {
		return fmt.Errorf("two tools are named %q", tool.Name)
	}
	if r.schemas == nil {
		r.schemas = map[string]func() (*schema, error){}
	}
	r.schemas[tool.Name] = sync.OnceValues(func() (*schema, error) { return parseSchema(tool.Schema) })
	r.tools = append(r.tools, tool)
	return nil
}

// Get finds a tool by name.
func (r *Registry) Get(name string) (Tool, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if i := slices.IndexFunc(r.tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return r.tools[i], true
	}
	return Tool{}, false
}

// List returns the tools in the order they were registered.
func (r *Registry) List() []Tool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.tools)
}

// checkArgs returns a call's arguments in the one spelling that middleware and tool both see.
func (r *Registry) checkArgs(tool Tool, args json.RawMessage) (json.RawMessage, error) {
	if tool.Unchecked {
		return args, nil
	}
	r.mu.RLock()
	parsed := r.schemas[tool.Name]
	r.mu.RUnlock()
	schema, err := parsed()
	if err != nil {
		return nil, err
	}
	return schema.tidyArgs(args)
}
