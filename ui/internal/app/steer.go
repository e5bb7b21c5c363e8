package app

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
)

const planModeNote = "Plan mode: change nothing. Look into the task, write the plan with todo_write, every step pending, and then stop. The user will edit it and run it."

// Steer queues a prompt for the next round of the run.
func (a *App) Steer(prompt string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.steering = append(a.steering, prompt)
}

// Steering returns how many prompts are queued.
func (a *App) Steering() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.steering)
}

// TakeSteering empties the queue. Call it after a run, for what came too late.
func (a *App) TakeSteering() (prompts []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	prompts, a.steering = a.steering, nil
	return prompts
}

func (a *App) steer() agent.Middleware {
	deliver := func(ctx context.Context, run *agent.Run) error {
		for _, prompt := range a.TakeSteering() {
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
func (a *App) modeNotes() agent.Middleware {
	const key = "planning"
	return agent.Middleware{BeforeModel: func(_ context.Context, run *agent.Run) error {
		var told bool
		run.Load(key, &told)
		planning, note := a.Mode() == permit.Plan, "Plan mode is over: you may now make changes."
		if planning == told {
			return nil
		}
		if planning {
			note = planModeNote
		}
		if err := run.Tell("mode", note); err != nil {
			return err
		}
		return run.Save(key, planning)
	}}
}
