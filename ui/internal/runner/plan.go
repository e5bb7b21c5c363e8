package runner

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
)

// planConfig ties the plan to the project's files, its checks and their verdicts.
func (r *runner) planConfig() todo.Config {
	l, proving := r.shared.Record.Ledger, r.shared.Prover
	config := todo.Config{ReminderRounds: *r.cfg.ReminderRounds, RunCheck: r.runCheck, OnChange: l.Follow, Drafting: r.planning,
		Paused:  func() bool { return isPaused(r.shared) },
		Version: func(ctx context.Context) int { return l.Versions.LookForCheck(ctx).Version },
		Worked:  func(step todo.Step) bool { return len(l.Work.Entries(ledger.Point{Step: step.ID})) > 0 }}
	if proving != nil {
		config.OnChange = func(plan todo.Plan) {
			l.Follow(plan)
			proving.Follow()
		}
	}
	config.OnlyChangedTests = func(step todo.Step) bool {
		changes, err := l.Work.Changes(ledger.Point{Step: step.ID})
		only, judgeErr := (&proof.Judge{Files: l.Files(), TestFiles: r.cfg.TestFiles}).OnlyTests(changes)
		return only && err == nil && judgeErr == nil
	}
	return config
}

func (r *runner) runCheck(ctx context.Context, run *agent.Run, step todo.Step) todo.CheckRun {
	ran := r.shared.checks.Run(ctx, run, step)
	ran.Proving = r.shared.Prover != nil
	return ran
}

// passApprovedChecks goes before the gate. It also covers the model's own run of exactly such a command.
func (r *runner) passApprovedChecks() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		if command := plainCommand(run, call); command != "" && !r.planning() && r.shared.User.Checks.Has(command) {
			call.Approved = true
		}
		return next(ctx, call)
	}}
}

// plainCommand returns the command that a call runs in the project's folder and in the sandbox, or "".
func plainCommand(run *agent.Run, call agent.Call) string {
	if effects := run.Effects(call); effects == (agent.Effects{Action: agent.Runs, Command: effects.Command}) {
		return effects.Command
	}
	return ""
}
