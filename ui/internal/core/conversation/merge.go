package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// mergeBest merges the first outcome that passes on the project too. Without one, refusals say why each did not.
func (t *turn) mergeBest(ctx context.Context, run *agent.Run, outcomes []outcome) (winner *outcome, refusals []string) {
	for i, o := range outcomes {
		err := o.err
		switch {
		case o.err != nil:
		case o.failure != "":
			err = errors.New(o.failure)
		case winner != nil:
			o.worker.moveTo(run, protocol.WorkerOutdone)
		default:
			if err = t.merge(ctx, run, o.delivery); err == nil {
				winner = &outcomes[i]
			}
			o.worker.moveTo(run, stateAfterMerge(ctx, err))
		}
		refusals = append(refusals, fmt.Sprint(err))
	}
	return winner, refusals
}

func stateAfterMerge(ctx context.Context, err error) protocol.WorkerState {
	switch {
	case err == nil:
		return protocol.WorkerMerged
	case errors.As(err, new(*snapshot.MergeError)):
		return protocol.WorkerConflict
	case ctx.Err() != nil:
		return protocol.WorkerPassed // its work waits for the next run
	}
	return protocol.WorkerFailed
}

// merge brings a delivery into the project, and runs its check there. After an error the project is as it was.
func (t *turn) merge(ctx context.Context, run *agent.Run, d record.Delivery) (err error) {
	if err := t.record.Deliver(d); err != nil {
		return err
	}
	if err := awaitMergeTurn(ctx); err != nil {
		return err
	}
	t.crew.merging.Lock()
	defer t.crew.merging.Unlock()
	defer func() {
		if err == nil || ctx.Err() == nil {
			err = errors.Join(err, t.record.Settle(d))
		}
	}()
	if err := t.mayMerge(ctx, d.Step); err != nil {
		return err
	}
	entry, err := t.record.Merge(ctx, run, d)
	if err != nil {
		return fmt.Errorf("its work could not be merged into the project as it is now: %w", err)
	}
	if d.Entry != nil && entry.Index < 0 { // a kill came after the merge
		entry.Index = *d.Entry
	}
	err = t.checkMerged(record.ForStep(ctx, d.Step), run, d.Step)
	if err == nil || entry.Index < 0 {
		return err
	}
	if undoErr := t.record.Unmerge(context.WithoutCancel(ctx), run, d.Step, entry.Index); undoErr != nil {
		return fmt.Errorf("%w\nIts work is still in the project, since taking it out met %w", err, undoErr)
	}
	d.Entry = nil
	return errors.Join(err, t.record.Deliver(d))
}

func (t *turn) mayMerge(ctx context.Context, step int) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case t.Mode() == permit.Plan:
		return errors.New("plan mode changes nothing")
	case step != 0 && !t.record.Plan().Step(step).Open():
		return errors.New("the user has closed or deleted the step")
	}
	return nil
}

func (t *turn) checkMerged(ctx context.Context, run *agent.Run, step int) error {
	if step == 0 {
		t.runGoal(ctx)
		if t.check.passed {
			return nil
		}
		return fmt.Errorf("the check passed in its copy, but fails on the merged project:\n%s", t.check.output)
	}
	if _, err := t.planConfig(ctx).Complete(ctx, run, step); err != nil {
		return fmt.Errorf("the check passed in its copy, but not on the merged project: %w", err)
	}
	if t.record.Plan().Step(step).Status != todo.Completed {
		return errors.New("the user changed the step's check meanwhile")
	}
	return nil
}

func leftOut(d record.Delivery) string {
	if len(d.LeftOut) == 0 {
		return ""
	}
	return " Left out, being ignored or too large: " + strings.Join(d.LeftOut, ", ") + "."
}

// mergeWaiting merges the work that had passed when an earlier run was stopped or killed.
func (t *turn) mergeWaiting() agent.Middleware {
	return agent.Middleware{BeforeModel: func(ctx context.Context, run *agent.Run) error {
		if run.Round() > 0 || t.Mode() == permit.Plan {
			return nil
		}
		for _, d := range t.record.Unsettled() {
			what := "the task"
			if d.Step != 0 {
				what = fmt.Sprint("step ", d.Step)
			}
			var err error
			if d.Step != 0 && t.record.Plan().Step(d.Step).Status == todo.Completed || d.Step == 0 && t.goal().Check == "" {
				err = errors.Join(errors.New("it has no open check to pass"), t.record.Settle(d))
			} else {
				err = t.merge(ctx, run, d)
			}
			news := "A subagent had finished " + what + " before the last run ended. Its work is now merged." + leftOut(d)
			if err != nil {
				news = fmt.Sprintf("A subagent had finished %s before the last run ended. To see its work: cairn diff --resume %s\nIt was not merged now: %v", what, d.Child, err)
			}
			if err := errors.Join(ctx.Err(), run.Tell("task", news)); err != nil {
				return err
			}
		}
		return nil
	}}
}
