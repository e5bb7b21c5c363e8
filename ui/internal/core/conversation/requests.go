package conversation

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/protocol"
)

// Send starts a run with prompt, or steers the job that is going on. A prompt that names a skill or
// a command, as in "/review a.go", stands for that one's text.
func (c *Conversation) Send(prompt string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.model == nil:
		return ErrNoModel
	case c.job != nil:
		c.steering = append(c.steering, prompt)
		return nil
	}
	return c.startLocked(func(ctx context.Context) { c.run(ctx, prompt) })
}

// EditPlan is the user's edit of the plan, during a run too.
func (c *Conversation) EditPlan(change func(*todo.Plan) error) error {
	return c.record.EditPlan(change)
}

// CanRunPlan reports whether the plan has a step to work on.
func (c *Conversation) CanRunPlan() bool {
	return slices.ContainsFunc(c.record.Plan().Steps, todo.Step.Open)
}

// RunPlan leaves plan mode for ask, and sets the model to work on the open steps.
// It approves their checks, so show those first.
func (c *Conversation) RunPlan() error {
	switch {
	case c.Busy():
		return ErrBusy
	case c.currentModel() == nil:
		return ErrNoModel
	case !c.CanRunPlan():
		return errors.New("the plan has no open step")
	case c.Mode() == permit.Plan:
		if err := c.SetMode(permit.Ask); err != nil {
			return err
		}
	}
	err := c.EditPlan(func(p *todo.Plan) error {
		p.Start()
		return nil
	})
	if err != nil {
		return err
	}
	c.ApproveChecks(c.record.Plan().Steps)
	c.setPaused(false)
	return c.Send("Carry out the plan.")
}

// Compact summarises the conversation now.
func (c *Conversation) Compact() error {
	return c.start(func(ctx context.Context) {
		if c.currentModel() == nil || len(c.record.Thread().Messages()) == 0 {
			c.front.emit(agent.NoticeEvent{Text: "There is nothing to compact."})
			return
		}
		// The request to fit is the one that a run would make, so it takes the run's agent.
		t := c.newTurn()
		err := t.stream(compact.Force(ctx), "")
		c.front.emit(t.conclude(ctx, err))
	})
}

// Shell runs the user's own command, and lets the model see it with the next prompt.
func (c *Conversation) Shell(command string) error {
	tool := agent.NewTool(protocol.UserShell, "", func(ctx context.Context, _ struct{}) (agent.Result, error) {
		ctx, leave := c.front.foreground.enter(ctx)
		defer leave()
		return c.workspace.Kit.Shell(ctx, command), nil
	})
	return c.start(func(ctx context.Context) {
		emit := func(event agent.Event) { c.front.emit(c.record.Observe(event)) }
		err := agent.Perform(ctx, agent.Config{Tools: []agent.Tool{tool}}, c.record.Thread(), emit, func(ctx context.Context, run *agent.Run) error {
			result := run.Call(ctx, tool.Name, map[string]string{"command": command})
			return run.Tell(protocol.UserShell, "The user ran: "+command+"\n"+result.Output)
		})
		if err != nil {
			c.front.emit(agent.NoticeEvent{Text: err.Error()})
		}
	})
}

// LoadModel waits for a model that cairn runs itself, and says how it goes.
func (c *Conversation) LoadModel() error {
	say := func(text string) { c.front.emit(agent.NoticeEvent{Text: text}) }
	return c.start(func(ctx context.Context) {
		if err := c.currentModel().Await(ctx, say, c.front.notice); err == nil {
			say("The model is ready.")
		} else if ctx.Err() == nil {
			say(err.Error())
		}
		c.front.showNotices(c.front.emit)
	})
}
