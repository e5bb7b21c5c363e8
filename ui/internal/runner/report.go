package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// report says how a lead's run ended with err.
func (r *runner) report(ctx context.Context, err error) protocol.Done {
	r.endRun(ctx, err)
	done := r.conclude(ctx, err)
	done.Receipt = r.receipt()
	verdict := done.Receipt.Verdict
	done.Proof, done.ProofReason, done.ProofWhy = verdict.Proof, verdict.Reason, verdict.Why
	done.Dropped = done.Receipt.Dropped
	if err == nil {
		done.Why = r.workLeft(done.Receipt)
	}
	if done.Reason == protocol.Finished && done.Why != "" {
		done.Reason = protocol.Unfinished
	}
	return done
}

// receipt sums up the plan, and the files that the run changed.
// A failure of the snapshots has been reported already, and only leaves files out.
func (r *runner) receipt() protocol.Receipt {
	l, plan := r.shared.Record.Ledger, r.shared.Record.Plan()
	receipt := protocol.Receipt{Steps: plan.Steps, Dropped: plan.Dropped(), StepFiles: map[int][]snapshot.File{}, Unrecorded: map[int]bool{},
		Check: r.goal.command, Passed: r.goal.passed(), Usage: r.findings.usage, Took: time.Since(r.begun)}
	for _, step := range receipt.Steps {
		receipt.StepFiles[step.ID], receipt.Unrecorded[step.ID] = l.Work.StepChange(step.ID)
	}
	var prompts []ledger.Point
	for n := r.firstPrompt; n <= l.Points.Prompts(); n++ {
		prompts = append(prompts, ledger.Point{Prompt: n})
	}
	_, receipt.Files, _ = l.Work.Diff(prompts...)
	if receipt.Passed {
		var own todo.Verdict
		if r.goal.proving {
			own = r.shared.Prover.OfGoal()
		}
		receipt.Verdict = cmp.Or(r.findings.doubt, own, todo.NotTried)
		receipt.Proving = r.goal.proving && receipt.Verdict == todo.NotTried
	}
	return receipt
}

// conclude says why the run ended with err.
func (r *runner) conclude(ctx context.Context, err error) protocol.Done {
	done := protocol.Done{Text: r.findings.text, Output: r.findings.output, Refused: append([]permit.Refusal{}, r.findings.refused...)}
	done.CutOff = r.findings.cutOffBy
	if errors.Is(err, agent.ErrFiltered) {
		done.CutOff = agent.ByFilter
	}
	switch {
	case err == nil:
		done.Reason = protocol.Finished
	case ctx.Err() != nil:
		done.Reason = protocol.Interrupted
	case errors.Is(err, agent.ErrMaxRounds):
		done.Reason = protocol.MaxRounds
		done.Why = fmt.Sprintf("Stopped at the limit of %d rounds (--max-rounds).", r.cfg.MaxRounds)
	case errors.Is(err, engine.ErrMaxCost):
		done.Reason = protocol.MaxCost
		done.Why = fmt.Sprintf("Stopped at the limit of $%g (--max-cost).", r.cfg.MaxCost)
	case errors.Is(err, errRepeating):
		done.Reason = protocol.Unfinished
		done.Why = "Stopped: " + errRepeating.Error() + "."
	default:
		done.Reason = protocol.Failed
		done.Error = err.Error()
	}
	return done
}

// workLeft says why the work needs a second look, if it does. It is the one place that decides between exit codes 0 and 3.
func (r *runner) workLeft(receipt protocol.Receipt) string {
	found := &r.findings
	anyStep := func(holds func(todo.Step) bool) bool { return slices.ContainsFunc(receipt.Steps, holds) }
	switch {
	case found.cutOff != "":
		return found.cutOff
	case found.hookObjects:
		return "Not finished: a Stop hook still objects."
	case receipt.Check != "" && !receipt.Passed:
		return "Not finished: your check fails."
	case !r.resting() && anyStep(func(s todo.Step) bool { return s.Failing && s.Open() }):
		return "Not finished: a step's check fails."
	case !r.resting() && anyStep(func(s todo.Step) bool { return s.Status != todo.Completed }):
		return "Not finished: steps are open or blocked."
	case len(found.refused) > 0 && !receipt.Passed:
		return "Not finished: a call was refused because nobody could be asked."
	case r.resting():
		return ""
	case anyStep(func(s todo.Step) bool { return s.Replaced != "" }):
		return "Not finished: the model replaced a check that had failed."
	case found.broken != "":
		return fmt.Sprintf("Not finished: `%s` passed before this work, and fails now.", found.broken)
	case r.isDoubtful() && !*r.cfg.AcceptTestChanges:
		return "Not finished: a check passes only because tests were changed. If they were wrong, accept that with --accept-test-changes, or on screen."
	case *r.cfg.Strict:
		return lacksProof(receipt)
	}
	return ""
}

// isDoubtful reports whether a step, the user's check or the run as a whole rests on changed tests.
func (r *runner) isDoubtful() bool {
	return r.findings.doubt.Proof == todo.Doubtful || r.goal.proving && r.shared.Prover.OfGoal().Proof == todo.Doubtful ||
		slices.ContainsFunc(r.shared.Record.Plan().Steps, func(s todo.Step) bool { return s.Proof == todo.Doubtful })
}

// lacksProof says why a strict run is not finished, if it is not.
func lacksProof(receipt protocol.Receipt) string {
	switch {
	case slices.ContainsFunc(receipt.Steps, func(s todo.Step) bool { return !s.Verified }):
		return "Not finished, being strict: a step is not verified."
	case receipt.Check != "" && receipt.Verdict.Proof != todo.Proved:
		return "Not finished, being strict: your check is not proved."
	case receipt.Check == "" && !slices.ContainsFunc(receipt.Steps, func(s todo.Step) bool { return s.Proof == todo.Proved }):
		return "Not finished, being strict: nothing is proved."
	}
	return ""
}
