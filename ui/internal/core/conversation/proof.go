package conversation

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

// ChangedTests returns, as a diff, the changes to tests that a step is doubtful for. Step 0 stands for the user's check.
func (c *Conversation) ChangedTests(step int) (string, []snapshot.File, error) {
	return c.record.ChangedTests(step)
}

// AcceptTests takes those changes for the user's own, and has the proofs worked out again: by the
// run that is going on, or else in a job.
func (c *Conversation) AcceptTests(step int) error {
	if found, err := c.record.AcceptTests(step); err != nil {
		return err
	} else if !found {
		return errors.New("no changed test waits to be accepted")
	}
	err := c.EditPlan(func(p *todo.Plan) error {
		p.ForgetProofs()
		return nil
	})
	if err == nil {
		err = c.Recheck()
	}
	if errors.Is(err, ErrBusy) {
		return nil
	}
	return err
}

// RefreshPlan takes verified from the steps whose files have been changed between runs, and emits
// the plan if that changes it. It scans the project, so call it off the thread that draws.
func (c *Conversation) RefreshPlan(ctx context.Context) {
	if !c.Busy() && c.record.Refresh(ctx) {
		c.front.emit(todo.Event{Steps: c.record.Plan().Steps})
	}
}

// Recheck starts a job that runs the checks of stale steps and the user's check, and works out the
// proofs. No model is asked. It ends with a Done.
func (c *Conversation) Recheck() error {
	return c.perform(func(context.Context, *turn, *agent.Run) error { return nil })
}

// lacksProof says why a strict run is not finished, if it is not.
func (t *turn) lacksProof() string {
	judged := slices.Concat(t.record.Plan().Steps, []todo.Step{{Proof: t.prover.ofRun.Proof}})
	switch {
	case hasProof(judged, todo.Doubtful):
		return "Not finished, being strict: a check passes only because tests were changed."
	case !hasProof(judged, todo.Proved):
		return "Not finished, being strict: nothing is proved."
	}
	return ""
}
