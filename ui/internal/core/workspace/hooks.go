package workspace

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/hook"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
)

// Track runs do, and records what it changes as the work of the step that is in progress.
type Track func(ctx context.Context, run *agent.Run, call snapshot.Call, do func())

// Hooks returns the middleware that runs the user's hooks. What one changes after a call or an
// answer, as a formatter does, is tracked as the call's own work is.
func (w *Workspace) Hooks(track Track) agent.Middleware {
	middleware, _ := w.commandHooks(track) // Open has checked them
	return middleware
}

func (w *Workspace) commandHooks(track Track) (agent.Middleware, error) {
	around := func(ctx context.Context, run *agent.Run, input hook.Input, do func()) {
		if note := w.Kit.TakeBackPlanted(); note != "" {
			run.Emit(agent.NoticeEvent{Text: note})
		}
		call, changes := snapshot.Call{}, input.Event == hook.Stop
		if input.ToolName != "" {
			call, changes = w.Reach(ctx, run.Effects(agent.Call{Name: input.ToolName, Args: input.ToolInput}))
		}
		if changes {
			track(ctx, run, snapshot.Call{Paths: call.Paths, Anywhere: true}, do)
		} else {
			do()
		}
	}
	var hooks []hook.Hook
	for _, h := range w.cfg.Hooks {
		run := hook.Command(w.Root(), h.Command, config.Seconds(h.Timeout), w.keyVariables)
		hooks = append(hooks, hook.Hook{Event: h.Event, Match: h.Match, Run: run, Around: around})
	}
	return hook.Middleware(hooks...)
}
