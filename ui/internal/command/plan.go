package command

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/runner"
)

// CanRunPlan reports whether the plan has a step to work on.
func CanRunPlan(c *conversation.Conversation) bool {
	return slices.ContainsFunc(c.Record.Plan().Steps, todo.Step.Open)
}

// UnapprovedChecks returns the steps whose checks the user has neither written nor approved.
func UnapprovedChecks(c *conversation.Conversation) []todo.Step {
	return c.User.Checks.Unapproved(c.Record.Plan().Steps)
}

// RunPlan leaves plan mode for ask, and sets the model to work on the open steps.
// It approves their checks, so show those first.
func RunPlan(c *conversation.Conversation) error {
	switch gate := c.Workspace.Gate; {
	case c.Busy():
		return conversation.ErrBusy
	case c.Settings().Model == nil:
		return conversation.ErrNoModel
	case !CanRunPlan(c):
		return errors.New("the plan has no open step")
	case gate.Mode() == permit.Plan:
		if err := gate.SetMode(permit.Ask); err != nil {
			return err
		}
	}
	err := c.Record.EditPlan(func(p *todo.Plan) error {
		p.Start()
		return nil
	})
	if err != nil {
		return err
	}
	c.User.Checks.Approve(c.Record.Plan().Steps)
	runner.SetPaused(c.Shared, false)
	return c.Send(runner.Prompt{Text: "Carry out the plan."})
}

// Delegate hands open steps to subagents, each to as many as attempts. Between runs it starts a
// job, which ends with a Done. During a run they start at once, and are merged when the model stops.
func Delegate(c *conversation.Conversation, attempts int, steps ...int) error {
	d := runner.Delegation{Steps: steps, Attempts: attempts}
	if err := canDelegate(c, d); err != nil || c.Workers.Join(d) {
		return err
	}
	return c.Start(func(ctx context.Context) { c.User.Emit(runner.Delegate(ctx, c.Shared, c.Settings(), d)) })
}

func canDelegate(c *conversation.Conversation, d runner.Delegation) error {
	switch {
	case c.Settings().Model == nil:
		return conversation.ErrNoModel
	case c.Workspace.Gate.Mode() == permit.Plan:
		return errors.New("plan mode changes nothing: switch modes first")
	case d.Attempts < 1 || d.Attempts > config.MaxCopies:
		return notice.New("a step takes from 1 to %d attempts", config.MaxCopies)
	}
	plan := c.Record.Plan()
	for _, id := range d.Steps {
		if d.Attempts > 1 && plan.Step(id).Check == "" {
			return notice.New("step %d needs a check, which says which attempt is best", id)
		}
		if !plan.Step(id).Open() {
			return notice.New("step %d is not open", id)
		}
		if err := plan.Delegate(id, true); err != nil { // it is only a copy of the plan
			return err
		}
	}
	return nil
}
