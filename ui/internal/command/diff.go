package command

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/runner"
)

// Diff is the net change of a step, a prompt or a whole conversation.
type Diff struct {
	Patch string
	// LeftOut names what it changed, or may have, that the patch lacks.
	LeftOut []string
}

// DiffOf returns a point's change.
func DiffOf(stored *record.Record, point ledger.Point) (Diff, error) {
	patch, _, err := stored.Ledger.Work.Diff(point)
	return Diff{patch, stored.Ledger.Work.LeftOut(point)}, err
}

// Revise makes a change from the user's review, such as taking a hunk back, and tells the model.
func Revise(c *conversation.Conversation, v ledger.Reversal, ended func(error)) error {
	return c.Start(func(ctx context.Context) {
		l := c.Record.Ledger
		err := agent.Perform(ctx, agent.Config{}, c.Record.Thread, c.Emit, func(ctx context.Context, run *agent.Run) error {
			if err := l.Apply(ctx, run, v); err != nil {
				return err
			}
			diff, _, _ := l.Files().Show([]snapshot.Change{v.Change}) // the file's name is the main thing
			return run.Tell("review", fmt.Sprintf("In a review, the user changed %s. Keep it so.\n%.4000s", v.Change.Path, c.Workspace.Kit.Mask(diff)))
		})
		c.Refresh(ctx)
		ended(err)
	})
}

// Comment opens again the steps that the user has commented on in a review, and sends the comments.
// So the fix is checked, and goes into the step's own commit.
func Comment(c *conversation.Conversation, steps []int, comments string) error {
	if c.Settings().Model == nil {
		return conversation.ErrNoModel
	}
	commented := slices.DeleteFunc(slices.Concat(c.Record.Plans()...), func(s todo.Step) bool { return !slices.Contains(steps, s.ID) })
	if len(commented) > 0 {
		err := c.Record.EditPlan(func(p *todo.Plan) error {
			for _, step := range commented {
				p.Reopen(step)
			}
			return nil
		})
		if err != nil {
			return err
		}
		runner.SetPaused(c.Shared, false)
	}
	return c.Send(runner.Prompt{Text: comments})
}
