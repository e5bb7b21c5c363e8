package conversation

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// activity counts the calls that may change the project, as they begin and as they end.
type activity struct{ begun, ended atomic.Int64 }

// watch returns a function that reports whether no such call has run since.
func (a *activity) watch() (quiet func() bool) {
	ended := a.ended.Load()
	return func() bool { return a.begun.Load() == ended }
}

// watchCalls tells the prover what runs in the project. The model's own run of a check counts as one too.
func (p *prover) watchCalls() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		effects, checks := run.Effects(call), p.checks()
		if len(checks) == 0 {
			p.judge.Forget()
			return next(ctx, call)
		}
		command := strings.TrimSpace(effects.Command)
		i := slices.IndexFunc(checks, func(check string) bool { return strings.TrimSpace(check) == command })
		isCheck := i >= 0 && effects == agent.Effects{Action: agent.Runs, Command: effects.Command}
		if !isCheck && p.turn.workspace.Gate.OnlyReads(ctx, effects) {
			return next(ctx, call)
		}
		p.calls.begun.Add(1)
		defer p.calls.ended.Add(1)
		if !isCheck {
			if effects.Action != agent.Writes && effects.Action != agent.Edits {
				defer p.judge.Forget()
			}
			return next(ctx, call)
		}
		p.stopBackground() // two runs of one suite may fight over a port or a database
		result := next(record.AsCheck(ctx), call)
		p.sawCheck(ctx, checks[i], result)
		return result
	}}
}

func (p *prover) checks() (checks []string) {
	for _, step := range append(p.turn.record.Plan().Steps, p.turn.goal()) {
		if step.Check != "" {
			checks = append(checks, step.Check)
		}
	}
	return checks
}

func (p *prover) sawCheck(ctx context.Context, check string, result agent.Result) {
	const timedOut = 124
	code, ended := result.Metadata["exit"].(int)
	if !ended || code == timedOut || ctx.Err() != nil {
		return
	}
	stored := p.turn.record
	if result.Failed {
		_ = stored.NoteFailure(check) // if the disk is full, the call's own record says so
	}
}

func hasProof(steps []todo.Step, proof todo.Proof) bool {
	return slices.ContainsFunc(steps, func(s todo.Step) bool { return s.Proof == proof })
}
