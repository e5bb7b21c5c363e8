package agent

import (
	"context"
	"encoding/json"
	"sync"
)

// Run is one prompt being worked on, as middleware and tools see it. Per-run values of your
// own travel in the context.
type Run struct {
	*Thread
	// Store outlives the thread.
	Store Store

	agent *Agent
	emit  func(Event)
	abort context.CancelCauseFunc

	mu        sync.Mutex
	round     int
	offered   []Tool   // those of the last request that had any, since a WrapModel may hold some back
	answered  bool     // the structured answer is in, so the model counts as stopped once its calls end
	lastReply bool     // see StopAfterCalls
	given     *Message // see Answer
	output    json.RawMessage
	misfits   []error
}

type (
	runKey  struct{}
	callKey struct{}
)

// RunFrom returns the run that a tool was called in, or nil outside one.
func RunFrom(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}

// CallID returns the id of the call that ctx belongs to, or "" outside one.
func CallID(ctx context.Context) string {
	id, _ := ctx.Value(callKey{}).(string)
	return id
}

// Emit adds an event to the run's stream.
func (r *Run) Emit(event Event) { r.emit(event) }

// Round returns how many model calls the run has begun.
func (r *Run) Round() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.round
}

// StopAfterCalls takes the text of the current reply as the model's answer. Once the reply's calls
// have ended, the run goes to OnStop without another round.
func (r *Run) StopAfterCalls() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastReply = true
}

// Answer gives the round's answer, from BeforeModel. The model is then not asked.
func (r *Run) Answer(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.given = &Message{Text: text}
}

// Tell adds a user message in the name of source.
func (r *Run) Tell(source, text string) error {
	return r.addUser(Message{Role: RoleUser, Source: source, Text: text})
}

// Prompt adds a user message by way of every OnPrompt. Call it from BeforeModel or OnStop to steer.
func (r *Run) Prompt(ctx context.Context, prompt Message) error {
	prompt.Role = RoleUser
	for _, m := range r.agent.config.Middleware {
		if m.OnPrompt != nil {
			if err := m.OnPrompt(ctx, r, &prompt); err != nil {
				return err
			}
		}
	}
	return r.addUser(prompt)
}

func (r *Run) addUser(message Message) error {
	if err := r.Append(message); err != nil {
		return err
	}
	r.emit(UserEvent{Text: message.Text, Source: message.Source})
	return nil
}

// Call runs a tool through the same middleware as a model's call. It is reported in events,
// but stays out of the history.
func (r *Run) Call(ctx context.Context, name string, args any) Result {
	return r.Do(ctx, NewCall(name, args))
}

// Do is [Run.Call] for a call that has more to say of itself.
func (r *Run) Do(ctx context.Context, call Call) Result {
	call.ID, call.Direct = newCallID(), true
	result := r.runCall(ctx, call)
	r.emit(resultEvent(result))
	return Result{result.Text, result.Title, result.Metadata, result.Images, result.Failed}
}

func (r *Run) noteOffer(tools []Tool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(tools) > 0 {
		r.offered = tools
	}
}

func (r *Run) offeredNames() (names []string) {
	r.mu.Lock()
	tools := r.offered
	r.mu.Unlock()
	if tools == nil {
		tools = r.agent.tools.List()
	}
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}
