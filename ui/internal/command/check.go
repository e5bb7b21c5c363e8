package command

import (
	"context"
	"errors"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/runner"
)

// Recheck runs the checks of stale steps and the user's check, and works out the verdicts. No model is asked. It ends with a Done.
func Recheck(c *conversation.Conversation) error {
	return c.Start(func(ctx context.Context) { c.User.Emit(runner.Recheck(ctx, c.Shared, c.Settings())) })
}

// Refresh takes verified from the steps whose files have been changed between runs, and emits the
// plan if that changes it. It scans the project, so call it off the thread that draws.
func Refresh(ctx context.Context, c *conversation.Conversation) {
	if !c.Busy() {
		c.Refresh(ctx)
	}
}

// ChangedTests returns, as a diff, the changes to tests that a step is doubtful for. Step 0 stands for the user's check.
func ChangedTests(c *conversation.Conversation, step int) (string, []snapshot.File, error) {
	return c.Record.Ledger.Files().Show(c.Prover.Doubts.Of(step))
}

// AcceptTests takes those changes for the user's own, and has the verdicts worked out again: by the
// run that is going on, or else in a job.
func AcceptTests(c *conversation.Conversation, step int) error {
	if found, err := c.Prover.Doubts.Accept(step); err != nil {
		return err
	} else if !found {
		return errors.New("no changed test waits to be accepted")
	}
	for _, s := range c.Record.Plan().Steps {
		if s.Proof == todo.Doubtful || s.Standing == todo.Doubtful {
			c.Prover.Forget(s.ID)
		}
	}
	if err := Recheck(c); !errors.Is(err, conversation.ErrBusy) {
		return err
	}
	return nil
}
