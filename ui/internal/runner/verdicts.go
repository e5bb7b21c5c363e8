package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/snapshot"
)

// verdicts has the last look at a run: at what its checks show, and at what they do not cover.
// The verdicts themselves come from the conversation's prover, which outlives the run.
type verdicts struct {
	runner *runner
	// These count how often the model has been sent back, for each reason.
	rechecks              int
	toldBroken, toldDoubt bool
}

func (v *verdicts) middleware() agent.Middleware {
	s := v.runner.shared
	return agent.Middleware{
		BeforeModel: func(ctx context.Context, run *agent.Run) error {
			s.Prover.Commands.SetWorking(true)
			s.Refresh(ctx)
			return v.tellOfWeakChecks(run)
		},
		OnStop: func(ctx context.Context, run *agent.Run) error {
			objection, err := v.look(ctx, run, !s.User.Interactive || *v.runner.cfg.Strict)
			switch {
			case ctx.Err() != nil || err != nil:
				return cmp.Or(ctx.Err(), err)
			case s.Steering.Len() > 0:
				return s.Steering.deliver(ctx, run)
			case objection == "" || v.runner.goal.decided:
				return nil
			}
			return run.Tell("plan", objection)
		},
	}
}

// tellOfWeakChecks passes on the verdicts that have come since the last round, and waits for none.
func (v *verdicts) tellOfWeakChecks(run *agent.Run) error {
	var lines []string
	plan := todo.Load(run.Thread)
	for _, step := range v.runner.shared.Prover.TakeWeak() {
		if plan.Step(step.ID).Status == todo.Completed {
			lines = append(lines, fmt.Sprintf("Step %d is not proved: %s.", step.ID, step.ProofWhy))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return run.Tell("proof", strings.Join(lines, "\n")+"\nIf it changes what the code does, add a test that fails without it. If not, just go on.")
}

// look returns what to send the model back with, if anything. Unless it is to wait for all the
// verdicts, it waits only for what could send the model back. A message from the user ends any wait.
func (v *verdicts) look(ctx context.Context, run *agent.Run, waitForAll bool) (objection string, err error) {
	r, s := v.runner, v.runner.shared
	s.Prover.Commands.SetWorking(false)
	if failures, err := v.recheck(ctx, run); failures != "" || err != nil {
		return failures, err
	}
	s.Prover.Follow()
	if r.goal.passed() && !r.goal.proving {
		r.goal.proving = true
		s.Prover.ProveGoal(r.goal.command, r.firstPrompt, r.goal.state)
	}
	ctx, stop := s.Steering.untilNext(ctx)
	defer stop()
	mayDoubt := false
	if l := s.Record.Ledger; !r.resting() && len(l.Work.Between(l.Points.Start(ledger.Point{Prompt: r.firstPrompt}), l.Journal.Len())) > 0 {
		state := l.Versions.Look(ctx)
		if objection, err = v.lookForBreakage(ctx, state); objection != "" || err != nil {
			return objection, err
		}
		mayDoubt = s.Prover.MayDoubt(r.firstPrompt, state)
	}
	if waitForAll || mayDoubt {
		select {
		case <-s.Prover.Idle():
		case <-ctx.Done():
			return "", nil
		}
	}
	return v.objectToDoubt(), nil
}

// recheck looks again at the steps, since a hook or the user's check may have changed files after the plan did.
func (v *verdicts) recheck(ctx context.Context, run *agent.Run) (failures string, err error) {
	r := v.runner
	r.shared.Refresh(ctx)
	if r.resting() || !slices.ContainsFunc(r.shared.Record.Plan().Steps, func(s todo.Step) bool { return s.Stale }) {
		return "", nil
	}
	failures, err = r.planConfig().Recheck(ctx, run)
	if failures == "" || v.rechecks == mostRetries {
		return "", err
	}
	v.rechecks++
	return failures, err
}

func (v *verdicts) lookForBreakage(ctx context.Context, state ledger.State) (objection string, err error) {
	r := v.runner
	found := breakage{r}.find(ctx, state)
	if ctx.Err() != nil {
		return "", nil
	}
	r.findings.broken, r.findings.doubt = found.check, found.doubt.Verdict
	if err := r.shared.Prover.DoubtRun(found.doubt); err != nil || found.check == "" || v.toldBroken {
		return "", err
	}
	v.toldBroken = true
	return fmt.Sprintf("`%s`%s passed before this request, and fails now. Mend that or, if the request itself makes it wrong, say so.\n%s", found.check, found.whose, found.output), nil
}

func (v *verdicts) objectToDoubt() string {
	r := v.runner
	if v.toldDoubt || *r.cfg.AcceptTestChanges || r.resting() || !r.isDoubtful() {
		return ""
	}
	v.toldDoubt = true
	var paths []string
	for _, step := range append(r.shared.Record.Plan().Steps, todo.Step{Proof: todo.Doubtful}) {
		if step.Proof == todo.Doubtful {
			paths = append(paths, snapshot.Paths(r.shared.Prover.Doubts.Of(step.ID))...)
		}
	}
	slices.Sort(paths)
	return fmt.Sprintf("The checks pass only because you changed tests, in %s. Put the tests back and fix the code. "+
		"If a test was wrong, or the request changes what it should expect, keep your change and tell the user which test and why.", strings.Join(slices.Compact(paths), ", "))
}

// endRun leaves the verdicts to go on behind the next prompt, unless the run was stopped or nobody stays to see them.
func (r *runner) endRun(ctx context.Context, err error) {
	s := r.shared
	s.Prover.Commands.SetWorking(false)
	if plan, changed, _ := todo.Amend(s.Record.Thread, (*todo.Plan).EndDelegations); changed { // a full disk has ended the run already
		s.Emit(plan.Event())
	}
	s.Refresh(context.WithoutCancel(ctx))
	s.Prover.Review()
	if ctx.Err() != nil || err != nil && !s.User.Interactive {
		s.Prover.Stop()
		r.goal.proving = false
	}
}
