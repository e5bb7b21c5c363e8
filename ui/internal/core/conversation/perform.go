package conversation

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
)

// perform starts a job in which the user acts in the model's place. It ends as a run does: with
// the checks, the proofs and a Done.
func (c *Conversation) perform(work func(context.Context, *turn, *agent.Run) error) error {
	return c.start(func(ctx context.Context) {
		t := c.newTurn()
		t.firstPrompt = max(c.record.Prompts(), 1)
		config := agent.Config{Tools: append(c.workspace.Kit.Tools(), t.taskTool()), Middleware: t.guards()}
		err := agent.Perform(ctx, config, c.record.Thread(), t.emit, func(ctx context.Context, run *agent.Run) error {
			defer t.front.showNotices(run.Emit)
			defer t.prover.end(context.WithoutCancel(ctx), run)
			if err := work(ctx, t, run); err != nil {
				return err
			}
			return t.checkAll(ctx, run)
		})
		t.report(ctx, err)
	})
}

func (t *turn) checkAll(ctx context.Context, run *agent.Run) error {
	if t.Mode() == permit.Plan {
		return t.prover.finish(ctx, run)
	}
	if t.goal().Check != "" && t.record.Plan().Finished() {
		t.runGoal(ctx)
	}
	failures, err := t.planConfig(ctx).Recheck(ctx, run)
	if err == nil && failures != "" {
		err = run.Tell("plan", failures)
	}
	if err != nil {
		return err
	}
	return t.prover.finish(ctx, run)
}
