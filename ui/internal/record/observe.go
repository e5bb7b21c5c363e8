package record

import (
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// extraKey has, one after another, the things that happened outside the history.
const extraKey ledger.Key[extra] = "aside"

// extra is a call that the model did not make, such as a check, or the tokens of a subagent.
type extra struct {
	Call   *agent.CallEvent   `json:"call,omitempty"`
	Result *agent.ResultEvent `json:"result,omitempty"`
	Worker parallel.WorkerID  `json:"worker,omitempty"`
	Took   time.Duration      `json:"took,omitempty"`
	Usage  *agent.Usage       `json:"usage,omitempty"`
	// Step is set if Usage is not that of the step in progress.
	Step int `json:"step,omitempty"`
}

// directCalls has, by their ids, the running calls that the history will not hold.
type directCalls struct{ running sync.Map }

// Observe accounts for an event of a run, and returns it with its step.
func (r *Record) Observe(event agent.Event) agent.Event {
	switch e := event.(type) {
	case todo.Event:
		r.Costs.follow(e.Steps)
	case agent.UsageEvent:
		return protocol.Usage{UsageEvent: e, Step: r.Costs.change(func(a *account) { a.charge(e.Usage) })}
	case protocol.Usage: // of a subagent that has a step of its own
		r.Costs.change(func(a *account) { a.add(e.Step, e.Usage, 0) })
	case protocol.Call:
		r.direct.begin(r.Thread, e)
	case agent.CallEvent:
		call := protocol.Call{CallEvent: e, Step: r.Costs.change(func(*account) {})}
		r.direct.begin(r.Thread, call)
		return call
	case agent.ResultEvent:
		r.direct.end(r.Thread, e)
	}
	return event
}

func (d *directCalls) begin(thread *agent.Thread, call protocol.Call) {
	if !slices.ContainsFunc(lastCalls(thread.Messages()), func(made agent.Call) bool { return made.ID == call.ID }) {
		d.running.Store(call.ID, call)
	}
}

func (d *directCalls) end(thread *agent.Thread, result agent.ResultEvent) {
	if found, isDirect := d.running.LoadAndDelete(result.ID); isDirect {
		call := found.(protocol.Call)
		_ = extraKey.Set(thread, extra{Call: &call.CallEvent, Worker: call.Worker, Result: &result, Took: result.Took}) // as in SaveExtras
	}
}

func lastCalls(messages []agent.Message) []agent.Call {
	for _, m := range slices.Backward(messages) {
		if m.Role == agent.RoleAssistant {
			return m.Calls
		}
	}
	return nil
}
