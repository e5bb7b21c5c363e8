package conversation

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// mostRetries is how often a model that stops is sent back for one reason.
const mostRetries = 3

// lastCheck is how the check of a whole run has gone: the user's, or that of a subagent's step.
type lastCheck struct {
	// command is empty if it has not run.
	command string
	passed  bool
	output  string
	// state is the project after it ran.
	state   record.State
	retries int
	// settled means that attempts have had their say, and the check does not send the model back.
	settled bool
}

func runCheck(ctx context.Context, step todo.Step) agent.Result {
	if step.CheckBy == todo.ByUser {
		ctx = permit.Approved(ctx)
	}
	result := todo.CallBash(ctx, step)
	if result.Metadata["edited"] == true {
		return agent.Refusef("the user ran another command in its place, which says nothing of the step. Make that the check.\n%s", result.Output)
	}
	return result
}

// goal returns the check that has the last word on the run. It may be empty.
func (t *turn) goal() todo.Step {
	if t.assigned != nil {
		return *t.assigned
	}
	return todo.Step{Check: t.Config().Check, CheckBy: todo.ByUser}
}

// runGoal runs that check, and reports whether it gave a verdict.
func (t *turn) runGoal(ctx context.Context) (ran bool) {
	goal, check := t.goal(), &t.check
	result := runCheck(ctx, goal)
	check.command, check.passed, check.output = goal.Check, !result.Failed, result.Output
	check.state = t.record.Look(ctx)
	return !result.Refused() && ctx.Err() == nil
}

// finalCheck gives that check the last word.
func (t *turn) finalCheck() agent.Middleware {
	return agent.Middleware{OnStop: func(ctx context.Context, run *agent.Run) error {
		check, goal := &t.check, t.goal()
		if check.settled {
			return nil
		}
		if goal.Check == "" || t.Mode() == permit.Plan || t.paused() {
			check.command = ""
			return nil
		}
		if !t.runGoal(ctx) || check.passed || check.retries == mostRetries {
			return nil
		}
		check.retries++
		whose := "the user's check"
		if goal.ID != 0 {
			whose = "your step's check"
		}
		return run.Tell("check", fmt.Sprintf("The task is not finished: %s `%s` fails.\n%s", whose, check.command, check.output))
	}}
}
