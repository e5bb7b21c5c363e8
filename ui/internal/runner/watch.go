package runner

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/todo/testcmd"
)

// callWatch notes what verdicts need to know of the commands that run.
type callWatch struct {
	runner *runner
	// lastTests is the test command that the model last ran, as a check.
	lastTests atomic.Pointer[string]
}

// middleware counts the model's own run of a check, or of nothing but tests, as a check too. So what the user saves meanwhile stays theirs.
func (c *callWatch) middleware() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		effects, command := run.Effects(call), strings.TrimSpace(plainCommand(run, call))
		if effects.Action == agent.Writes || effects.Action == agent.Edits {
			return next(ctx, call)
		}
		checks, tests := c.checksIn(command), c.testsIn(effects)
		call.Check = call.Check || tests != "" || slices.ContainsFunc(checks, func(check string) bool { return strings.TrimSpace(check) == command })
		if proving := c.runner.shared.Prover; proving != nil && !c.runner.shared.Workspace.Gate.OnlyReads(ctx, effects) {
			defer proving.Commands.Begin()()
			if !call.Check {
				defer proving.Judge.Forget()
			}
		}
		result := next(ctx, call)
		if ctx.Err() == nil {
			c.noteTests(call, command, tests, checks, result)
		}
		return result
	}}
}

// testsIn returns the tests that a call runs in the sandbox, as a check, or "".
func (c *callWatch) testsIn(effects agent.Effects) string {
	if effects != (agent.Effects{Action: agent.Runs, Command: effects.Command, Path: effects.Path}) {
		return ""
	}
	w := c.runner.shared.Workspace
	return testcmd.From(w.Root(), w.Kit.Abs(effects.Path), effects.Command)
}

// checksIn returns the checks of the plan and of the run that are part of a command.
func (c *callWatch) checksIn(command string) (checks []string) {
	for _, step := range append(c.runner.shared.Record.Ledger.Plan().Steps, c.runner.goal.step()) {
		if step.Check != "" && strings.Contains(command, strings.TrimSpace(step.Check)) && !slices.Contains(checks, step.Check) {
			checks = append(checks, step.Check)
		}
	}
	return checks
}

func (c *callWatch) noteTests(call agent.Call, command, tests string, checks []string, result agent.Result) {
	const timedOut = 124
	if code, ended := result.Metadata["exit"].(int); !ended || code == timedOut {
		return
	}
	if tests != "" {
		checks = append(checks, ledger.AnyTests)
		if !call.Direct {
			c.lastTests.Store(&tests)
		}
	}
	if result.Failed || !slices.Contains(checks, command) && !call.Direct && proof.ShowsFailure(result.Output) {
		for _, check := range checks {
			_ = c.runner.shared.Record.Ledger.Failures.Note(check) // if the disk is full, the call's own record says so
		}
	}
}
