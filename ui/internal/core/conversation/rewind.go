package conversation

import (
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// Rewind goes back to just before a point. Nothing is erased, so Undo can return.
func (c *Conversation) Rewind(point record.Point, how record.Rewind) (snapshot.Plan, error) {
	if c.Busy() {
		return snapshot.Plan{}, ErrBusy
	}
	return c.record.Rewind(point, how)
}

// Undo takes the last rewind back.
func (c *Conversation) Undo(force bool) (snapshot.Plan, error) {
	if c.Busy() {
		return snapshot.Plan{}, ErrBusy
	}
	return c.record.Undo(force)
}
