package conversation

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
)

const planModeNote = "Plan mode: change nothing. Look into the task, write the plan with todo_write, every step pending, and then stop. The user will edit it and run it."

// Steering returns how many prompts are queued.
func (c *Conversation) Steering() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.steering)
}

// takeSteering empties the queue.
func (c *Conversation) takeSteering() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	prompts := c.steering
	c.steering = nil
	return prompts
}

func (c *Conversation) steer() agent.Middleware {
	deliver := func(ctx context.Context, run *agent.Run) error {
		for _, prompt := range c.takeSteering() {
			// A hook that blocks one message does not end the work on the others.
			if err := run.Prompt(ctx, agent.Message{Text: prompt}); err != nil {
				run.Emit(agent.NoticeEvent{Text: "Not sent: " + prompt + "\n" + err.Error()})
			}
		}
		return nil
	}
	return agent.Middleware{BeforeModel: deliver, OnStop: deliver}
}

// modeNotes tells the model of plan mode in a message, since a change of the system prompt would void the cache.
func (c *Conversation) modeNotes(planNote string) agent.Middleware {
	const key = "planning"
	return agent.Middleware{BeforeModel: func(_ context.Context, run *agent.Run) error {
		var told bool
		run.Load(key, &told)
		planning, note := c.Mode() == permit.Plan, "Plan mode is over: you may now make changes."
		if planning == told {
			return nil
		}
		if planning {
			note = planNote
		}
		if err := run.Tell("mode", note); err != nil {
			return err
		}
		return run.Save(key, planning)
	}}
}
