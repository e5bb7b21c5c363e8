package parallel

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/snapshot"
)

var errOutdone = errors.New("another attempt was proved first")

// Assignment is what one or more workers are to do.
type Assignment struct {
	Terms
	// Attempts is how many work on it at once. With more than one, the best is merged.
	Attempts int
	// AcceptsDoubt lets an attempt be merged that passes only because it changed tests.
	AcceptsDoubt bool
	// Work has a worker do it in a copy. It returns what there is to report even after an error.
	Work func(ctx context.Context, w *Worker, in *copies.Copy) (Report, error)
}

// Report is how a worker's run went.
type Report struct {
	Delivery Delivery
	// Text is its answer, and Output that in the shape that was asked for, if any.
	Text   string
	Output json.RawMessage
	// Failure is what its check said, if that fails.
	Failure string
}

// Outcome is what became of one worker.
type Outcome struct {
	Report
	Worker *Worker
	// Stopped is why it did not get to the end of its run.
	Stopped error
	// NotDone says why its work does not complete the assignment. It is nil for at most one outcome.
	NotDone error
}

// Team does assignments for one conversation.
type Team struct {
	Ledger *ledger.Ledger
	Pool   *Pool
	Copies *copies.Lender
	Merger *Merger
	// Judge ranks attempts. It is nil if there are to be no extra runs. Its runs need no place in the pool.
	Judge *proof.Judge
}

// Do has workers do an assignment, and merges the best of their work that passes on the project too.
// The outcomes are in order: the one that was merged, then proved, passed, doubtful and failed ones.
func (t Team) Do(ctx context.Context, run *agent.Run, a Assignment) []Outcome {
	outcomes := t.compete(ctx, run, a)
	applied := -1
	for i := range outcomes {
		o := &outcomes[i]
		switch {
		case o.NotDone != nil:
		case applied >= 0:
			o.NotDone = errOutdone
			o.Worker.moveTo(Outdone)
		case o.Worker.Status().Proof == todo.Doubtful && !a.AcceptsDoubt:
			o.NotDone = notice.New("it passes only because it changed tests")
			o.Worker.moveTo(Failed)
		default:
			o.NotDone = t.Merger.Merge(ctx, run, &o.Delivery, a.Terms)
			if o.IsApplied() {
				applied = i
			}
			o.Worker.moveTo(stateAfterMerge(ctx, *o))
		}
	}
	if applied > 0 {
		outcomes = slices.Concat(outcomes[applied:applied+1], outcomes[:applied], outcomes[applied+1:])
	}
	return outcomes
}

// IsApplied reports whether its work is in the project.
func (o Outcome) IsApplied() bool { return o.NotDone == nil || errors.As(o.NotDone, new(AppliedError)) }

func stateAfterMerge(ctx context.Context, o Outcome) State {
	switch {
	case o.IsApplied():
		return Merged
	case errors.As(o.NotDone, new(*snapshot.MergeError)):
		return Conflict
	case ctx.Err() != nil:
		return Passed // its work waits for the next run
	}
	return Failed
}

// compete returns the outcomes best first. The first that is proved stops the rest.
func (t Team) compete(ctx context.Context, run *agent.Run, a Assignment) (outcomes []Outcome) {
	ctx, stopAll := context.WithCancelCause(ctx)
	defer stopAll(nil)
	count := max(a.Attempts, 1)
	ended := make(chan Outcome, count)
	for n := range count {
		attempt := 0
		if count > 1 {
			attempt = n + 1
		}
		working, w := t.Pool.add(ctx, a.Step.ID, attempt, run.Emit)
		go func() { ended <- t.attempt(working, w, a, stopAll) }()
	}
	for range count {
		outcomes = append(outcomes, <-ended)
	}
	rank := func(o Outcome) int {
		return slices.Index([]todo.Proof{todo.Proved, todo.Passed, todo.Doubtful, ""}, o.Worker.Status().Proof)
	}
	slices.SortStableFunc(outcomes, func(a, b Outcome) int { return rank(a) - rank(b) })
	return outcomes
}

// attempt keeps its place while it is judged, so that one which waits need not start if it is proved.
func (t Team) attempt(ctx context.Context, w *Worker, a Assignment, stopAll context.CancelCauseFunc) Outcome {
	o := Outcome{Worker: w}
	leave, err := t.Pool.enterInTurn(ctx, w)
	if err == nil {
		defer leave()
		o.Report, err = t.workInCopy(ctx, w, a)
	}
	state := Failed
	switch {
	case err != nil && ctx.Err() != nil:
		state, o.Stopped, o.NotDone = Stopped, context.Cause(ctx), context.Cause(ctx)
	case err != nil:
		o.Stopped, o.NotDone = err, err
	case o.Failure != "":
		o.NotDone = errors.New(o.Failure)
	default:
		state = Passed
	}
	w.Update(func(s *Status) { s.State, s.Ended = state, time.Now() })
	if state == Passed && a.Attempts > 1 && t.judge(ctx, o, a.Step.Check) == todo.Proved {
		stopAll(errOutdone)
	}
	return o
}

// workInCopy makes the copy when the worker's turn has come, of the project as it then is.
func (t Team) workInCopy(ctx context.Context, w *Worker, a Assignment) (Report, error) {
	state := t.Ledger.Versions.Look(ctx)
	if state.Err != nil {
		return Report{}, notice.New("the project could not be copied: %w", state.Err)
	}
	in, err := t.Copies.Take(ctx, state.Tree)
	if err != nil {
		return Report{}, err
	}
	defer in.Release()
	report, err := a.Work(ctx, w, in)
	report.Delivery.Step, report.Delivery.Base = a.Step.ID, state.Version
	if err == nil {
		report.Delivery.Changes, err = in.ForProject(report.Delivery.Changes)
	}
	return report, err
}

// judge only ranks. The verdict that counts is worked out on the merged project.
func (t Team) judge(ctx context.Context, o Outcome, check string) todo.Proof {
	verdict, d := todo.Passed, o.Delivery
	if t.Judge != nil {
		claim := proof.Claim{Check: check, Now: d.tree, Work: d.Changes, Since: [][]snapshot.Change{d.Changes, d.SinceFailure}}
		decided, err := t.Judge.Decide(ctx, claim)
		verdict = decided.Proof
		if err != nil { // another was proved, or the run was stopped: it must not be merged unjudged
			verdict = todo.Doubtful
		}
	}
	o.Worker.Update(func(s *Status) { s.Proof = verdict })
	return verdict
}
