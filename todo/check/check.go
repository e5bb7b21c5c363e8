// Package check runs checks in the user's own folder, where they may be saving files meanwhile.
// A pass belongs to the files that the check began with, apart from what the check itself writes.
package check

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

// mostRuns is how often a check runs while files keep changing under it.
const mostRuns = 3

// Runner is safe for concurrent use.
type Runner struct {
	Versions *ledger.Versions
	// Try runs a check in a copy, where nobody else changes files. It is nil if there are to be no such runs.
	Try proof.Try
	// Alone says that the folder is a copy itself, so that all which changes is the check's own doing.
	Alone bool

	// outputs has, for each check, the files that it is known to write.
	outputs sync.Map
}

// Run runs a step's check as a call of run's bash tool.
func (r *Runner) Run(ctx context.Context, run *agent.Run, step todo.Step) todo.CheckRun {
	var first []string
	before := r.Versions.LookForCheck(ctx)
	for runs := 1; ; runs++ {
		result := run.Do(ctx, todo.CheckCall(step))
		if result.Metadata["edited"] == true {
			result = agent.Refusef("the user ran another command in its place, which says nothing of the step. Make that the check.\n%s", result.Output)
		}
		after := r.Versions.Look(ctx)
		ran := todo.CheckRun{Result: result, Version: after.Version, Began: before.Version}
		changes := changesBetween(before, after)
		if result.Failed || r.Alone || r.wroteAll(step.Check, changes) {
			return ran
		}
		ran.Began = after.Version
		switch {
		case r.passesAlone(ctx, step.Check, after):
			return ran
		case runs == 1:
			first = snapshot.Paths(changes)
		case r.inferOutputs(step.Check, first, changes):
			return ran
		case runs == mostRuns:
			ran.Result = agent.Refusef("it passed, but %s kept changing while it ran", strings.Join(snapshot.Paths(changes), ", "))
			return ran
		}
		before = r.Versions.Look(ctx)
	}
}

func changesBetween(before, after ledger.State) []snapshot.Change {
	if before.Err != nil || after.Err != nil {
		return nil // nothing can be known of a project that has no snapshots
	}
	return slices.DeleteFunc(after.Tree.Since(before.Tree).Changes, func(c snapshot.Change) bool { return !c.OfFile() })
}

func (r *Runner) wroteAll(check string, changes []snapshot.Change) bool {
	known, _ := r.outputs.Load(check)
	outputs, _ := known.([]string)
	return !slices.ContainsFunc(changes, func(c snapshot.Change) bool { return !slices.Contains(outputs, c.Path) })
}

// passesAlone runs the check on exactly these files, and learns which it writes. A failure says little, since a copy has no network.
func (r *Runner) passesAlone(ctx context.Context, check string, state ledger.State) bool {
	if r.Try == nil {
		return false
	}
	trial, err := r.Try(ctx, check, state.Tree)
	if err != nil || !trial.Passed {
		return false
	}
	r.outputs.Store(check, trial.Wrote)
	return true
}

// inferOutputs is for a check that cannot run in a copy. What changed in its first run too, or is new each
// time, is taken for its output. It reports whether that is all that changed.
func (r *Runner) inferOutputs(check string, first []string, changes []snapshot.Change) bool {
	if slices.ContainsFunc(changes, func(c snapshot.Change) bool { return c.Before.Blob != "" && !slices.Contains(first, c.Path) }) {
		return false
	}
	r.outputs.Store(check, snapshot.Paths(changes))
	return true
}
