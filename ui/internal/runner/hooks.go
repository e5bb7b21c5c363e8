package runner

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/hook"
)

// endPatience is how long the SessionEnd hooks may hold up leaving a conversation.
const endPatience = 3 * time.Second

// Lifetime is how far a conversation has come, as its hooks know it.
type Lifetime struct {
	mu      sync.Mutex // guards started and source
	started bool
	// source is what the next SessionStart hooks are told has brought them on.
	source string
}

// StartsAgain has the SessionStart hooks run before the next round, and says why.
func (l *Lifetime) StartsAgain(source string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.source = source
}

// takeStart returns the source of a start that the hooks have not heard of, if there is one.
func (l *Lifetime) takeStart(run *agent.Run) (source string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	source = l.source
	if !l.started && len(run.Messages()) > 0 {
		source = cmp.Or(source, "resume")
	} else if !l.started {
		source = cmp.Or(source, "startup")
	}
	l.started, l.source = true, ""
	return source
}

// takeEnd reports whether the hooks have heard of a start, and not yet of its end.
func (l *Lifetime) takeEnd() (started bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	started, l.started = l.started, false
	return started
}

func hookSet(s *Shared) hook.Set {
	set := s.Workspace.Hooks(s.Record.Ledger.Tracker.Track, s.User.Notices.Add)
	set.ID, set.Transcript = s.Record.ID(), s.Record.Path()
	return set
}

// EndHooks tells the hooks that a conversation which has run is over.
func EndHooks(s *Shared, reason string) {
	if !s.Lifetime.takeEnd() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), endPatience)
	defer cancel()
	_, _ = hookSet(s).Fire(ctx, nil, hook.Input{Event: hook.SessionEnd, Reason: reason}) // it is too late to block
}

// hooks are the user's hooks in one run. Their middleware is taken apart, since each part has its own place in the order.
type hooks struct{ runner *runner }

func (h hooks) set() hook.Set {
	r := h.runner
	set := hookSet(r.shared)
	set.OnObjection = func(objects bool) { r.findings.hookObjects = objects }
	if r.role != Lead {
		set.Agent = cmp.Or(r.named.Name, "general-purpose")
	}
	return set
}

func (h hooks) all() agent.Middleware {
	middleware, _ := h.set().Middleware() // the config has checked them
	return middleware
}

func (h hooks) onPrompt() agent.Middleware { return agent.Middleware{OnPrompt: h.all().OnPrompt} }
func (h hooks) onStop() agent.Middleware   { return agent.Middleware{OnStop: h.all().OnStop} }

// onCalls are the hooks of calls, with what lets one of them stop the run, and those of the start.
// The start waits for the first run, so that no hook delays the screen.
func (h hooks) onCalls() agent.Middleware {
	all := h.all()
	if all.WrapTool == nil {
		return all
	}
	thenStart := func(first func(context.Context, *agent.Run) error) func(context.Context, *agent.Run) error {
		return func(ctx context.Context, run *agent.Run) error {
			if err := first(ctx, run); err != nil {
				return err
			}
			return h.start(ctx, run)
		}
	}
	return agent.Middleware{BeforeAgent: thenStart(all.BeforeAgent), BeforeModel: thenStart(all.BeforeModel), WrapTool: all.WrapTool}
}

func (h hooks) start(ctx context.Context, run *agent.Run) error {
	input := hook.Input{Event: hook.SessionStart, Source: h.runner.shared.Lifetime.takeStart(run)}
	if h.runner.role != Lead && input.Source == "startup" {
		input = hook.Input{Event: hook.SubagentStart}
	} else if h.runner.role != Lead || input.Source == "" {
		return nil
	}
	added, err := h.set().Fire(ctx, run, input)
	if err != nil {
		run.Emit(agent.Notice(notice.New("A %s hook says: %.300v", input.Event, err)))
	}
	if added == "" {
		return nil
	}
	return run.Tell("hook", added)
}

func (h hooks) beforeCompaction(ctx context.Context, run *agent.Run, forced bool) error {
	input := hook.Input{Event: hook.PreCompact, Trigger: "auto"}
	if forced {
		input.Trigger = "manual"
	}
	if _, err := h.set().Fire(ctx, run, input); err != nil {
		return notice.New("a hook blocked the compaction: %w", err)
	}
	h.runner.shared.Lifetime.StartsAgain("compact")
	return nil
}
