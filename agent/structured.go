package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Strategy is how a model is asked for a structured answer.
type Strategy int

const (
	// AutoStrategy is ProviderStrategy where the model supports it, and otherwise ToolStrategy.
	AutoStrategy Strategy = iota
	// ProviderStrategy sends the schema as the provider's own response format.
	ProviderStrategy
	// ToolStrategy offers a tool whose arguments are the answer.
	ToolStrategy
)

// ErrMisfit ends a run whose answer still does not fit the schema after going back three times.
var ErrMisfit = errors.New("the answer does not fit the schema")

const (
	extractTool = "extract-answer"
	maxMisfits  = 3
)

// Extract runs prompt and decodes the answer into a T, whose schema is derived as in [NewTool].
func Extract[T any](ctx context.Context, a *Agent, prompt string, strategy Strategy, opts ...Option) (T, error) {
	var answer T
	schema, err := schemaFor[T]()
	if err != nil {
		return answer, err
	}
	structured, err := Structured(schema, strategy)
	if err != nil {
		return answer, err
	}
	typed := &Agent{config: a.config, system: a.system}
	typed.config.Middleware = append(slices.Clone(a.config.Middleware), structured)
	for _, tool := range append(a.tools.List(), structured.Tools...) {
		if err := typed.tools.Register(tool); err != nil {
			return answer, err
		}
	}
	done, err := typed.run(ctx, prompt, opts, func(Event) {})
	if err != nil {
		return answer, err
	}
	if done.Output == nil {
		return answer, errors.New("the run ended before there was an answer")
	}
	return answer, json.Unmarshal(done.Output, &answer)
}

// Structured makes the final answer JSON that fits schema. It arrives as [DoneEvent.Output].
func Structured(schema json.RawMessage, strategy Strategy) (Middleware, error) {
	parsed, err := parseSchema(schema)
	if err != nil {
		return Middleware{}, err
	}
	s := structured{schema: parsed, raw: schema, strategy: strategy, boxed: parsed.Schema().Type != "object"}
	tool := Tool{Name: extractTool, Schema: schema, Unchecked: true, Run: s.extract,
		Description: "Give your final answer. Call it once, when the work is done."}.WithoutEffects()
	if s.boxed {
		tool.Schema = box(schema)
	}
	return Middleware{Tools: []Tool{tool}, BeforeModel: s.giveUp, WrapModel: s.ask, OnStop: s.onStop}, nil
}

type structured struct {
	schema   *schema
	raw      json.RawMessage
	strategy Strategy
	boxed    bool // arguments are always an object, so any other answer travels as {"value": …}
}

func box(schema json.RawMessage) json.RawMessage {
	outer := map[string]any{"type": "object", "properties": map[string]any{"value": schema}, "required": []string{"value"}}
	var inner map[string]json.RawMessage
	_ = json.Unmarshal(schema, &inner) // a boolean schema has nothing to lift
	for _, key := range []string{"$defs", "definitions"} {
		if inner[key] != nil {
			outer[key] = inner[key] // references start at the root
		}
	}
	boxed, _ := json.Marshal(outer) // its parts have all been parsed
	return boxed
}

func (s structured) native(run *Run) bool {
	model, tells := run.agent.config.Model.(interface{ SupportsSchema() bool })
	return s.strategy == ProviderStrategy || s.strategy == AutoStrategy && !s.boxed && tells && model.SupportsSchema()
}

func (s structured) ask(ctx context.Context, run *Run, req Request, next Model) (Message, error) {
	if s.native(run) {
		req.Schema = s.raw
		req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(t Tool) bool { return t.Name == extractTool })
	}
	return next.Generate(ctx, req)
}

func (s structured) extract(ctx context.Context, args json.RawMessage) (Result, error) {
	if s.boxed {
		var in struct{ Value json.RawMessage }
		_ = json.Unmarshal(args, &in) // a missing value fails the check
		args = in.Value
	}
	if err := s.take(RunFrom(ctx), args); err != nil {
		return Failf("%v: %v. Fix it and call %s again.", ErrMisfit, err, extractTool), nil
	}
	return Result{Output: "Answer recorded.", Title: "the answer"}, nil
}

func (s structured) onStop(_ context.Context, run *Run) error {
	if run.answered {
		return nil
	}
	messages := run.Messages()
	reply := len(messages) - 1
	for messages[reply].Role != RoleAssistant {
		reply-- // a reply with calls can be the answer too
	}
	err := s.take(run, json.RawMessage(unfence(messages[reply].Text)))
	if err == nil {
		return nil
	}
	how := "Call " + extractTool + " with your final answer."
	if s.native(run) {
		how = "Reply with only JSON that fits: " + string(s.raw)
	}
	return run.Tell("schema", fmt.Sprintf("Your answer does not fit the schema: %.500s. %s", err.Error(), how))
}

func (s structured) take(run *Run, answer json.RawMessage) error {
	err := s.schema.check(answer)
	run.mu.Lock()
	defer run.mu.Unlock()
	if err != nil {
		run.misfits = append(run.misfits, err)
		return err
	}
	run.answered, run.output = true, answer
	return nil
}

func (structured) giveUp(_ context.Context, run *Run) error {
	if n := len(run.misfits); n > maxMisfits {
		return fmt.Errorf("%w: %w", ErrMisfit, run.misfits[n-1])
	}
	return nil
}

// unfence takes JSON out of the Markdown code block that models like to put it in.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	if _, body, found := strings.Cut(text, "\n"); found && strings.HasPrefix(text, "```") {
		return strings.TrimSpace(strings.TrimSuffix(body, "```"))
	}
	return text
}
