// Package agent runs a model in a loop with tools: ask, run the calls, feed the results back,
// and repeat until it answers in text.
//
// The loop promises three things. A history only grows. Every call gets exactly one result,
// even after a cancel, a panic or a crash. A [DoneEvent] comes once, and last.
// Everything else is [Middleware].
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// ErrMaxRounds ends a run that used up [Config.MaxRounds]. The history is intact.
var ErrMaxRounds = errors.New("the round limit was reached")

const defaultMaxRounds = 500

// Config describes an agent. Only Model is required.
type Config struct {
	Model      Model
	System     string
	Tools      []Tool
	Middleware []Middleware
	// Store is shared by every run, as [Run.Store]. The default is a [Memory].
	Store Store
	// MaxRounds limits the model calls of one run. The default is 500.
	MaxRounds int
	// Batch checkpoints a reply's results together, once all are in, instead of each as it ends.
	Batch bool
}

// Agent is a model with tools and middleware. It serves any number of threads at once.
type Agent struct {
	config Config
	system string
	tools  Registry
}

// New checks config and returns its agent.
func New(config Config) (*Agent, error) {
	if config.Model == nil {
		return nil, errors.New("an agent needs a model")
	}
	if named, ok := config.Model.(interface{ Resolve() (Model, error) }); ok {
		var err error
		if config.Model, err = named.Resolve(); err != nil {
			return nil, err
		}
	}
	return build(config)
}

func build(config Config) (*Agent, error) {
	if config.MaxRounds < 0 {
		return nil, fmt.Errorf("MaxRounds is %d, but cannot be negative", config.MaxRounds)
	}
	config.MaxRounds = cmp.Or(config.MaxRounds, defaultMaxRounds)
	config.Middleware = slices.Clone(config.Middleware)
	if config.Store == nil {
		config.Store = &Memory{}
	}
	a := &Agent{config: config}
	for _, m := range slices.Concat([]Middleware{{System: config.System, Tools: config.Tools}}, config.Middleware) {
		if m.System != "" {
			a.system = strings.TrimPrefix(a.system+"\n\n"+m.System, "\n\n")
		}
		for _, tool := range m.Tools {
			if err := a.tools.Register(tool); err != nil {
				return nil, err
			}
		}
	}
	return a, nil
}

// System returns the system prompt, with what the middleware has added.
func (a *Agent) System() string { return a.system }

// Tools returns the agent's registry, which can take more tools at any time.
func (a *Agent) Tools() *Registry { return &a.tools }

// Option changes one run.
type Option func(*options)

type options struct {
	thread *Thread
	images []Image
}

// WithThread continues thread. Without it a run starts afresh and is stored nowhere.
func WithThread(thread *Thread) Option { return func(o *options) { o.thread = thread } }

// WithImages sends images with the prompt.
func WithImages(images ...Image) Option { return func(o *options) { o.images = images } }

// Invoke runs prompt to its end and returns the whole history, after an error too.
// An empty prompt goes on from where the thread stopped.
func (a *Agent) Invoke(ctx context.Context, prompt string, opts ...Option) ([]Message, error) {
	done, err := a.run(ctx, prompt, opts, func(Event) {})
	return done.Messages, err
}

// Stream runs prompt and yields its events. The last is a [DoneEvent], which alone may come with
// an error. Leaving the loop early cancels the run and waits for it to end.
func (a *Agent) Stream(ctx context.Context, prompt string, opts ...Option) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		events, ended := make(chan Event), make(chan struct{})
		var done DoneEvent
		var err error
		go func() {
			defer close(ended)
			done, err = a.run(ctx, prompt, opts, func(event Event) {
				select {
				case events <- event:
				case <-ended: // a tool's goroutine outlived the run
				}
			})
		}()
		next := func() (Event, bool) {
			select {
			case event := <-events:
				return event, true
			case <-ended:
				return nil, false
			}
		}
		defer func() {
			cancel()
			for more := true; more; {
				_, more = next()
			}
		}()
		for event, more := next(); more; event, more = next() {
			if !yield(event, nil) {
				return
			}
		}
		yield(done, err)
	}
}
