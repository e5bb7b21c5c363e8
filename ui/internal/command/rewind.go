// Package command is what a user can ask of a conversation besides a prompt, once for every front end.
// What takes time is started as the conversation's job. Its callbacks are called from that, and must not block.
package command

import (
	"context"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/record"
)

// RewindListener hears how a rewind or an undo goes.
type RewindListener struct {
	// Progress may be nil.
	Progress func(done, total int)
	Ended    func(snapshot.Plan, error)
}

// Rewind goes back to just before a point. Nothing is erased, so Undo can return. Interrupting it leaves all as it was.
func Rewind(c *conversation.Conversation, point ledger.Point, how record.Rewind, listener RewindListener) error {
	return goBack(c, listener, func(ctx context.Context) (snapshot.Plan, error) {
		return c.Record.Rewinder().Rewind(ctx, point, how, listener.Progress)
	})
}

// Undo takes the last rewind back.
func Undo(c *conversation.Conversation, force bool, listener RewindListener) error {
	return goBack(c, listener, func(ctx context.Context) (snapshot.Plan, error) {
		return c.Record.Rewinder().Undo(ctx, snapshot.RestoreOptions{Force: force, Progress: listener.Progress})
	})
}

func goBack(c *conversation.Conversation, listener RewindListener, restore func(context.Context) (snapshot.Plan, error)) error {
	return c.Start(func(ctx context.Context) {
		c.Prover.Stop()
		plan, err := restore(ctx)
		c.Prover.Resume(context.WithoutCancel(ctx))
		listener.Ended(plan, err)
	})
}
