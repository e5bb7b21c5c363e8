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
	// Effects says what a call with these arguments would do. Without it, a call may do anything.
	Effects func(args json.RawMessage) Effects
	// Spellings, if set, lets models use other names for the tool and its arguments.
	Spellings *Spellings
	// Run does the work. An error or a panic becomes a failed result, and the loop goes on.
	Run func(ctx context.Context, args json.RawMessage) (Result, error)

	// accepts is Schema with the arguments that are not offered, if there are any.
	accepts json.RawMessage
}

// WithoutEffects returns the tool, declared as [Harmless].
func (t Tool) WithoutEffects() Tool {
	t.Effects = func(json.RawMessage) Effects { return Effects{Action: Harmless} }
	return t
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

// FoundKey is in the metadata of a result that has added tools to later requests. It has their names, with spaces between.
const FoundKey = "found"

// refusedKey is in the metadata that events and stored results carry.
const refusedKey = "refused"

// Refusef returns the result of a call that a guard kept from running.
func Refusef(format string, args ...any) Result {
	result := Failf(format, args...)
	result.Metadata = map[string]any{refusedKey: true}
	return result
}

// Refused reports whether the call never ran, so that its failure says nothing about its work.
func (r Result) Refused() bool { return r.Metadata[refusedKey] == true }

// NewTool makes a tool whose schema is derived from In, a struct. A field is optional if its json
// tag says omitempty, and its jsonschema tag describes it. A field described as "-" is accepted, but
// not offered to the model. NewTool panics if In has no schema.
func NewTool[In any](name, description string, run func(context.Context, In) (Result, error)) Tool {
	offered, accepted, err := toolSchemasFor[In]()
	if err != nil {
		panic(fmt.Sprintf("agent: tool %s: %v", name, err))
	}
	return Tool{Name: name, Description: description, Schema: offered, accepts: accepted,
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
	r.schemas[tool.Name] = sync.OnceValues(func() (*schema, error) {
		if tool.accepts != nil {
			return parseSchema(tool.accepts)
		}
		return parseSchema(tool.Schema)
	})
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
	schema, err := r.schemaOf(tool)
	if err != nil {
		return nil, err
	}
	return schema.tidyArgs(args)
}

func (r *Registry) schemaOf(tool Tool) (*schema, error) {
	r.mu.RLock()
	parse := r.schemas[tool.Name]
	r.mu.RUnlock()
	return parse()
}
