package conversation

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
)

// approvedChecks are the model's checks that the user has approved together with a plan. They last
// as long as that plan has work left, and are not stored.
type approvedChecks struct{ commands sync.Map }

// ApproveChecks lets the checks of steps, which the user has seen, run without asking.
// A check that the model changes afterwards asks again.
func (c *Conversation) ApproveChecks(steps []todo.Step) {
	for _, step := range steps {
		if step.Check != "" {
			c.front.approved.commands.Store(step.Check, true)
		}
	}
}

// UnapprovedChecks returns the steps whose checks the user has neither written nor approved.
func (c *Conversation) UnapprovedChecks() []todo.Step {
	return slices.DeleteFunc(c.record.Plan().Steps, func(s todo.Step) bool {
		return s.Check == "" || s.CheckBy == todo.ByUser || c.front.approved.has(s.Check)
	})
}

func (a *approvedChecks) has(command string) bool {
	_, approved := a.commands.Load(command)
	return approved
}

// forgetChecks ends the approvals of a plan that is over.
func (c *Conversation) forgetChecks() {
	if !c.CanRunPlan() {
		c.front.approved.commands.Clear()
	}
}

// passApprovedChecks goes before the gate. It also covers the model's own run of exactly such a command.
func (t *turn) passApprovedChecks() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		effects := run.Effects(call)
		plain := effects == agent.Effects{Action: agent.Runs, Command: effects.Command}
		if plain && t.Mode() != permit.Plan && t.front.approved.has(effects.Command) {
			ctx = permit.Approved(ctx)
		}
		return next(ctx, call)
	}}
}
