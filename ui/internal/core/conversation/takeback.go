package conversation

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// Revise starts a job that makes a change from the user's review, such as taking a hunk back, and
// tells the model. ended is called from the job, and must not block.
func (c *Conversation) Revise(v record.Reversal, ended func(error)) error {
	return c.start(func(ctx context.Context) {
		emit := func(event agent.Event) { c.front.emit(c.record.Observe(event)) }
		err := agent.Perform(ctx, agent.Config{}, c.record.Thread(), emit, func(ctx context.Context, run *agent.Run) error {
			if err := c.record.Apply(ctx, run, v); err != nil {
				return err
			}
			return run.Tell("review", c.describeRevision(v))
		})
		if c.record.Refresh(ctx) {
			c.front.emit(todo.Event{Steps: c.record.Plan().Steps})
		}
		ended(err)
	})
}

func (c *Conversation) describeRevision(v record.Reversal) string {
	diff, _, _ := c.record.Files().Show([]snapshot.Change{v.Change}) // the file's name is the main thing
	return fmt.Sprintf("In a review, the user changed %s. Keep it so.\n%.4000s", v.Change.Path, diff)
}
