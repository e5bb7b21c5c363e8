package runner

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/permit"
)

const planModeNote = "Plan mode: change nothing. Look into the task, write the plan with todo_write, every step pending, and then stop. The user will edit it and run it."

// modeNotes tells the model of plan mode in a message, since a change of the system prompt would void the cache.
func modeNotes(gate *permit.Gate, planNote string) agent.Middleware {
	const key ledger.Key[bool] = "planning"
	return agent.Middleware{BeforeModel: func(_ context.Context, run *agent.Run) error {
		planning, note := gate.Mode() == permit.Plan, "Plan mode is over: you may now make changes."
		if planning == key.Get(run.Thread) {
			return nil
		}
		if planning {
			note = planNote
		}
		if err := run.Tell("mode", note); err != nil {
			return err
		}
		return key.Set(run.Thread, planning)
	}}
}
