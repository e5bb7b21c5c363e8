package conversation

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/hook"
)

// endPatience is how long the SessionEnd hooks may hold up leaving a conversation.
const endPatience = 3 * time.Second

// lifetime is how far a conversation has come, as its hooks know it.
type lifetime struct {
	mu      sync.Mutex
	started bool
	// source is what the next SessionStart hooks are told has brought them on.
	source string
}

func (l *lifetime) startsAgain(source string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.source = source
}

// takeStart returns the source of a start that the hooks have not heard of, if there is one.
func (l *lifetime) takeStart(run *agent.Run) (source string) {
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

func (c *Conversation) hookSet() hook.Set {
	set := c.workspace.Hooks(c.record.Track, c.front.notice)
	set.ID, set.Transcript = c.record.ID(), c.record.Path()
	return set
}

func (t *turn) hookSet() hook.Set {
	set := t.Conversation.hookSet()
	if t.record.IsChild() {
		set.Agent = cmp.Or(t.role.Name, "general-purpose")
	}
	return set
}

func (t *turn) hooks() agent.Middleware {
	middleware, _ := t.hookSet().Middleware() // the config has checked them
	return middleware
}

// callHooks are the hooks of calls, with what lets one of them stop the run, and those of the start.
// The start waits for the first run, so that no hook delays the screen.
func (t *turn) callHooks() agent.Middleware {
	hooks := t.hooks()
	if hooks.WrapTool == nil {
		return hooks
	}
	then := func(first func(context.Context, *agent.Run) error) func(context.Context, *agent.Run) error {
		return func(ctx context.Context, run *agent.Run) error {
			if err := first(ctx, run); err != nil {
				return err
			}
			return t.startHooks(ctx, run)
		}
	}
	return agent.Middleware{BeforeAgent: then(hooks.BeforeAgent), BeforeModel: then(hooks.BeforeModel), WrapTool: hooks.WrapTool}
}

func (t *turn) startHooks(ctx context.Context, run *agent.Run) error {
	input := hook.Input{Event: hook.SessionStart, Source: t.lifetime.takeStart(run)}
	if t.record.IsChild() && input.Source == "startup" {
		input = hook.Input{Event: hook.SubagentStart}
	} else if t.record.IsChild() || input.Source == "" {
		return nil
	}
	added, err := t.hookSet().Fire(ctx, run, input)
	if err != nil {
		run.Emit(agent.NoticeEvent{Text: fmt.Sprintf("A %s hook says: %.300v", input.Event, err)})
	}
	if added == "" {
		return nil
	}
	return run.Tell("hook", added)
}

func (t *turn) beforeCompaction(ctx context.Context, run *agent.Run, forced bool) error {
	input := hook.Input{Event: hook.PreCompact, Trigger: "auto"}
	if forced {
		input.Trigger = "manual"
	}
	if _, err := t.hookSet().Fire(ctx, run, input); err != nil {
		return fmt.Errorf("a hook blocked the compaction: %w", err)
	}
	t.lifetime.startsAgain("compact")
	return nil
}

// endHooks tells the hooks that a conversation which has run is over.
func (c *Conversation) endHooks(reason string) {
	c.lifetime.mu.Lock()
	started := c.lifetime.started
	c.lifetime.started = false
	c.lifetime.mu.Unlock()
	if !started {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), endPatience)
	defer cancel()
	_, _ = c.hookSet().Fire(ctx, nil, hook.Input{Event: hook.SessionEnd, Reason: reason}) // it is too late to block
}

// handOver ends c for its hooks, as next takes its place.
func (c *Conversation) handOver(next *Conversation, isNew bool) {
	if isNew {
		next.lifetime.startsAgain("clear")
		c.endHooks("clear")
	} else {
		c.endHooks("resume")
	}
}
