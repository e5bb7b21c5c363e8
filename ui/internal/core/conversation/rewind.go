package conversation

import (
	"context"

	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// RewindListener hears how a rewind or an undo goes. Both functions are called from its job, and must not block.
type RewindListener struct {
	// Progress may be nil.
	Progress func(done, total int)
	Ended    func(snapshot.Plan, error)
}

// Rewind starts a job that goes back to just before a point. Nothing is erased, so Undo can return.
// Interrupting it leaves all as it was.
func (c *Conversation) Rewind(point record.Point, how record.Rewind, listener RewindListener) error {
	return c.start(func(ctx context.Context) { listener.Ended(c.record.Rewind(ctx, point, how, listener.Progress)) })
}

// Undo starts a job that takes the last rewind back.
func (c *Conversation) Undo(force bool, listener RewindListener) error {
	return c.start(func(ctx context.Context) {
		listener.Ended(c.record.Undo(ctx, snapshot.RestoreOptions{Force: force, Progress: listener.Progress}))
	})
}
