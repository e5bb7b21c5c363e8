// Package compact fits each request into the model's context window. It changes what is sent,
// never what is stored, and does so rarely and in big steps, so that providers' caches keep hitting.
package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
)

const (
	stateKey      = "compact"
	defaultWindow = 128_000
	// maxRefusals is how many compactions one request gets after the server has refused it.
	maxRefusals = 2
)

// Config adjusts [Middleware]. The zero value works.
type Config struct {
	// Window returns the context window in tokens. It is asked every round. The default is 128,000.
	Window func() int
	// Keep returns text that must survive a compaction word for word, such as a plan.
	// So do the user's latest request and every user message whose Source is "rules".
	Keep func(*agent.Run) string
	// Focus is what the user wants a summary to keep, in their own words.
	Focus string
	// Before is called just before a compaction begins, which forced says was asked for with [Now].
	// If it returns an error, nothing is compacted and the run ends with that error.
	Before func(ctx context.Context, run *agent.Run, forced bool) error
}

// Event reports a compaction, with the size of the request in tokens.
type Event struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

// Type returns "compact".
func (Event) Type() string { return "compact" }

// Fill reports how much of the window a round's request takes, in tokens.
type Fill struct {
	Tokens int `json:"tokens"`
	Window int `json:"window"`
}

// Type returns "context".
func (Fill) Type() string { return "context" }

// Now summarises the history of the request that it is given, and answers that with nothing. List
// it in place of [Middleware], and call [agent.Run.Generate].
func Now(config Config) agent.Middleware {
	return agent.Middleware{WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		f := newFitter(config, run)
		f.view.follow(req)
		if _, err := f.compact(ctx, req, next, effort{everything: true}); err != nil {
			return agent.Message{}, err
		}
		run.Emit(Fill{f.view.tokens(), f.window()})
		return agent.Message{}, nil
	}}
}

// Middleware compacts a request that nears the window or that the server refuses as too long.
// List it after any middleware that adds to requests.
func Middleware(config Config) agent.Middleware {
	var fitters sync.Map
	return agent.Middleware{
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
			f, known := fitters.Load(run)
			if !known {
				f, _ = fitters.LoadOrStore(run, newFitter(config, run))
			}
			return f.(*fitter).generate(ctx, req, next)
		},
		AfterAgent: func(_ context.Context, run *agent.Run) error {
			fitters.Delete(run)
			return nil
		},
	}
}

// fitter serves one run. It spares a round from measuring the whole history again; what must last is in the thread.
type fitter struct {
	mu     sync.Mutex
	config Config
	run    *agent.Run
	view   view
	// ceiling is the window that the server's refusals imply.
	ceiling int
}

func newFitter(config Config, run *agent.Run) *fitter {
	f := &fitter{config: config, run: run}
	run.Load(stateKey, &f.view.layout)
	return f
}

func (f *fitter) window() int {
	window := defaultWindow
	if f.config.Window != nil {
		window = cmp.Or(max(f.config.Window(), 0), defaultWindow)
	}
	return min(window, cmp.Or(f.ceiling, window))
}

func (f *fitter) generate(ctx context.Context, req agent.Request, next agent.Model) (agent.Message, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.view.follow(req)
	// What the last compaction could not remove is no reason to compact again at once.
	if window := f.window(); f.view.tokens() > max(threshold(window), min(window, (f.view.Left+window)/2)) {
		if _, err := f.compact(ctx, req, next, effort{}); err != nil {
			return agent.Message{}, err
		}
		// The count is an estimate, so the server decides a near thing.
		if f.view.tokens() > window+window/4 {
			return agent.Message{}, f.cannotFit(req, nil)
		}
	}
	for refusals := 0; ; refusals++ {
		f.run.Emit(Fill{f.view.tokens(), f.window()})
		fitted := req
		fitted.Messages = slices.Clip(f.view.messages)
		reply, err := next.Generate(ctx, fitted)
		overflow, refused := errors.AsType[*agent.OverflowError](err)
		if !refused {
			return reply, err
		}
		if refusals == maxRefusals {
			return agent.Message{}, f.cannotFit(req, overflow)
		}
		f.ceiling = max(1, min(f.view.tokens(), f.window(), cmp.Or(max(overflow.Window, 0), f.window())))
		if shrank, err := f.compact(ctx, req, next, effort{drastic: refusals > 0}); err != nil {
			return agent.Message{}, err
		} else if !shrank {
			return agent.Message{}, f.cannotFit(req, overflow)
		}
	}
}

// threshold leaves a fifth of the window for the reply and for error in the estimate.
func threshold(window int) int { return window - window/5 }

// compact stores a tighter layout, if there is one.
func (f *fitter) compact(ctx context.Context, req agent.Request, next agent.Model, e effort) (bool, error) {
	if f.config.Before != nil {
		if err := f.config.Before(ctx, f.run, e.everything); err != nil {
			return false, err
		}
	}
	p := planner{req: req, next: next, old: f.view.layout, window: int(float64(f.window()) / f.view.scale), effort: e, focus: f.config.Focus}
	if f.config.Keep != nil {
		p.keep = f.config.Keep(f.run)
	}
	l, err := p.plan(ctx)
	if err != nil {
		return false, err
	}
	l.Scale = f.view.scale
	tighter := view{layout: l}
	tighter.follow(req)
	before, after := f.view.tokens(), tighter.tokens()
	if after >= before {
		if e.everything {
			f.run.Emit(agent.NoticeEvent{Text: "The conversation is already as short as a summary would make it."})
		}
		return false, nil
	}
	tighter.Left = after
	if err := f.run.Save(stateKey, tighter.layout); err != nil {
		return false, err
	}
	f.view = tighter
	f.run.Emit(Event{before, after})
	return true, nil
}

func (f *fitter) cannotFit(req agent.Request, refusal *agent.OverflowError) error {
	if refusal == nil {
		refusal = &agent.OverflowError{Window: f.window(), Message: fmt.Sprintf("the window is %d tokens", f.window())}
	}
	return fmt.Errorf("the request does not fit the context window, and compacting does not help: %w\n"+
		"It is about %d tokens, of which %d are instructions and tools. Shorten the prompt or the project's rules, "+
		"use fewer tools, or give the model a larger window", refusal, f.view.tokens(), int(float64(overhead(req))*f.view.scale))
}
