package conversation

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
)

// userCheck is how the user's test of the whole task has gone in one run.
type userCheck struct {
	// command is empty if it has not run.
	command string
	passed  bool
	retries int
}

func runCheck(ctx context.Context, step todo.Step) agent.Result {
	if step.CheckBy == todo.ByUser {
		ctx = permit.Approved(ctx)
	}
	return todo.CallBash(ctx, step)
}

// finalCheck gives the user's own check the last word.
func (t *turn) finalCheck() agent.Middleware {
	const mostRetries = 3
	return agent.Middleware{OnStop: func(ctx context.Context, run *agent.Run) error {
		check := &t.check
		check.command = t.Config().Check
		if t.Mode() == permit.Plan || t.paused() {
			check.command = ""
		}
		if check.command == "" {
			return nil
		}
		result := runCheck(ctx, todo.Step{Check: check.command, CheckBy: todo.ByUser})
		check.passed = !result.Failed
		if check.passed || check.retries == mostRetries || ctx.Err() != nil {
			return nil
		}
		check.retries++
		return run.Tell("check", fmt.Sprintf("The task is not finished: the user's check `%s` fails.\n%s", check.command, result.Output))
	}}
}
