package conversation

import (
	"context"
	"strings"

	"github.com/cairn/cairn/agent"
)

// pausedKey is set in a thread from when the user stops a run until the work goes on. Meanwhile
// the model may answer a question and stop, though steps are open and checks fail.
const pausedKey = "paused"

func (c *Conversation) paused() (paused bool) {
	c.record.Thread().Load(pausedKey, &paused)
	return paused
}

func (c *Conversation) setPaused(paused bool) {
	if c.front.interactive && paused != c.paused() {
		_ = c.record.Thread().Save(pausedKey, paused) // if the disk is full, the next record says so
	}
}

// endPause notices that the work goes on: the model changes something, or turns to its plan.
func (t *turn) endPause() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		if t.paused() && (strings.HasPrefix(call.Name, "todo_") || !t.workspace.Gate.OnlyReads(ctx, run.Effects(call))) {
			t.setPaused(false)
		}
		return next(ctx, call)
	}}
}
