package runner

import (
	"context"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/ledger"
)

// pausedKey is set in a thread from when the user stops a run until the work goes on. Meanwhile
// the model may answer a question and stop, though steps are open and checks fail.
const pausedKey ledger.Key[bool] = "paused"

func isPaused(s *Shared) bool { return pausedKey.Get(s.Record.Thread) }

// SetPaused says whether the user has stopped the work.
func SetPaused(s *Shared, paused bool) {
	if s.User.Interactive && paused != isPaused(s) {
		_ = pausedKey.Set(s.Record.Thread, paused) // if the disk is full, the next record says so
	}
}

// endPause notices that the work goes on: the model changes something, or turns to its plan.
func endPause(s *Shared) agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		if isPaused(s) && (strings.HasPrefix(call.Name, "todo_") || !s.Workspace.Gate.OnlyReads(ctx, run.Effects(call))) {
			SetPaused(s, false)
		}
		return next(ctx, call)
	}}
}
