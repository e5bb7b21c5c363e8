package conversation

import (
	"encoding/json"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
)

// Replay yields the stored conversation as the events that it was, and counts its cost afresh.
func (c *Conversation) Replay(emit func(agent.Event)) {
	r := replay{emit: emit}
	for _, record := range c.load() {
		switch {
		case record.Message != nil:
			r.message(*record.Message)
		case record.Key == todo.StateKey:
			var plan todo.Event
			if json.Unmarshal(record.Value, &plan) == nil {
				r.follow(plan.Steps)
				emit(plan)
			}
		case record.Key == asideKey:
			r.aside(record.Value)
		}
	}
	for len(r.waiting) > 0 {
		r.start(r.waiting[0].ID)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.step, c.work, c.total = r.step, r.work, r.total
}

type replay struct {
	ledger
	emit func(agent.Event)
	// waiting are the last reply's calls that have not been shown, and callStep the step when the next began.
	waiting  []agent.Call
	callStep int
}

func (r *replay) message(m agent.Message) {
	step := r.step
	switch m.Role {
	case agent.RoleUser:
		r.emit(agent.UserEvent{Text: m.Text, Source: m.Source})
	case agent.RoleAssistant:
		if m.Reasoning != "" {
			r.emit(agent.ReasoningEvent{Text: m.Reasoning})
		}
		if m.Text != "" {
			r.emit(agent.TextEvent{Text: m.Text})
		}
		r.waiting = slices.Clone(m.Calls)
	case agent.RoleTool:
		step = r.callStep // the call may have moved the plan on
		r.start(m.CallID)
		r.emit(agent.ResultEvent{ID: m.CallID, Title: m.Title, Output: m.Text, Metadata: m.Metadata, Failed: m.Failed, Took: m.Took})
	}
	r.add(step, m.Usage, m.Took)
	r.callStep = r.step
}

func (r *replay) start(id string) {
	if i := slices.IndexFunc(r.waiting, func(call agent.Call) bool { return call.ID == id }); i >= 0 {
		r.emit(Call{agent.CallEvent{ID: id, Name: r.waiting[i].Name, Args: r.waiting[i].Args}, r.callStep})
		r.waiting = slices.Delete(r.waiting, i, i+1)
	}
}

func (r *replay) aside(value json.RawMessage) {
	var a aside
	_ = json.Unmarshal(value, &a) // one that is damaged is left out
	if a.Usage != nil {
		r.charge(*a.Usage)
	}
	if a.Call != nil && a.Result != nil {
		r.start(a.Call.Parent)
		a.Result.Took = a.Took
		r.emit(Call{*a.Call, r.callStep})
		r.emit(*a.Result)
	}
}

// Plans returns the last state of each plan that the conversation has had, oldest first.
func (c *Conversation) Plans() (plans [][]todo.Step) {
	fresh := true
	for _, record := range c.load() {
		var plan todo.Event
		if record.Key != todo.StateKey || json.Unmarshal(record.Value, &plan) != nil {
			continue
		}
		switch {
		case len(plan.Steps) == 0:
		case fresh:
			plans = append(plans, plan.Steps)
		default:
			plans[len(plans)-1] = plan.Steps
		}
		fresh = len(plan.Steps) == 0
	}
	return plans
}
