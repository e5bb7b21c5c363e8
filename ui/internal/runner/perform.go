package runner

import (
	"cmp"
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// perform is a run in which the user acts in the model's place. It ends as any does: with the checks and their verdicts.
func perform(ctx context.Context, shared *Shared, settings Settings, work func(context.Context, *runner, *agent.Run) error) protocol.Done {
	r := newRunner(shared, settings, Lead)
	r.firstPrompt = max(r.firstPrompt-1, 1)
	shared.Prover.Resume(ctx)
	config := agent.Config{Tools: shared.Workspace.Kit.Tools(), Middleware: r.guards()}
	err := agent.Perform(ctx, config, shared.Record.Thread, r.emit, func(ctx context.Context, run *agent.Run) error {
		defer shared.User.Notices.Show(run.Emit)
		if err := work(ctx, r, run); err != nil {
			return err
		}
		return r.checkAll(ctx, run)
	})
	return r.report(ctx, err)
}

// Recheck runs the checks of stale steps and the user's check, and works out the verdicts. No model is asked.
func Recheck(ctx context.Context, shared *Shared, settings Settings) protocol.Done {
	return perform(ctx, shared, settings, func(context.Context, *runner, *agent.Run) error { return nil })
}

// checkAll leaves what fails for the model to read with the next prompt.
func (r *runner) checkAll(ctx context.Context, run *agent.Run) error {
	if !r.planning() {
		if r.goal.step().Check != "" && r.shared.Record.Plan().Finished() {
			r.goal.run(ctx, run)
		}
		failures, err := r.planConfig().Recheck(ctx, run)
		if err == nil && failures != "" {
			err = run.Tell("plan", failures)
		}
		if err != nil {
			return err
		}
	}
	last := verdicts{runner: r, rechecks: mostRetries, toldBroken: true, toldDoubt: true}
	_, err := last.look(ctx, run, true)
	return cmp.Or(err, ctx.Err())
}
