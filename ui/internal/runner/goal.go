package runner

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
)

// mostRetries is how often a model that stops is sent back for one reason.
const mostRetries = 3

// goal is the check that has the last word on a run: the user's, or that of a worker's step.
type goal struct {
	runner *runner
	// step has the check, which may be empty.
	step func() todo.Step

	// command is empty until it has run, and state is the project that it last ran on.
	command string
	ran     todo.CheckRun
	state   ledger.State
	retries int
	// decided means that attempts have had their say, and the model is not sent back.
	decided bool
	// proving means that its verdict has been asked for.
	proving bool
}

func (g *goal) passed() bool { return g.command != "" && !g.ran.Failed }

// run runs the check, and reports whether it gave a verdict.
func (g *goal) run(ctx context.Context, run *agent.Run) bool {
	step := g.step()
	g.command, g.ran, g.proving = step.Check, g.runner.runCheck(ctx, run, step), false
	g.state = g.runner.shared.Record.Ledger.Versions.Last()
	return !g.ran.Refused() && ctx.Err() == nil
}

func (g *goal) middleware() agent.Middleware {
	return agent.Middleware{OnStop: func(ctx context.Context, run *agent.Run) error {
		step := g.step()
		switch {
		case g.decided:
			return nil
		case step.Check == "" || g.runner.resting():
			g.command = ""
			return nil
		case g.passed() && g.command == step.Check && g.ran.Version == g.runner.shared.Record.Ledger.Versions.Look(ctx).Version:
			return nil
		case !g.run(ctx, run) || g.passed() || g.retries == mostRetries:
			return nil
		}
		g.retries++
		whose := "the user's check"
		if step.ID != 0 {
			whose = "your step's check"
		}
		return run.Tell("check", fmt.Sprintf("The task is not finished: %s `%s` fails.\n%s", whose, g.command, g.ran.Output))
	}}
}
