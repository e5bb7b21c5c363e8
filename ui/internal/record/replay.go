package record

import (
	"encoding/json"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// Replay yields the stored conversation as the events that it was, and counts its cost afresh.
func (r *Record) Replay(emit func(agent.Event)) {
	p := replay{emit: emit}
	for _, record := range r.load() {
		switch {
		case record.Message != nil:
			p.message(*record.Message)
		case record.Key == todo.StateKey:
			var plan todo.Event
			if json.Unmarshal(record.Value, &plan) == nil {
				p.follow(plan.Steps)
				emit(plan)
			}
		case record.Key == string(extraKey):
			p.extra(record.Value)
		}
	}
	for len(p.waiting) > 0 {
		p.start(p.waiting[0].ID)
	}
	r.Costs.change(func(a *account) { a.step, a.work, a.total = p.step, p.work, p.total })
}

type replay struct {
	account
	emit func(agent.Event)
	// waiting are the last reply's calls that have not been shown, and callStep the step when the next began.
	waiting  []agent.Call
	callStep int
}

func (p *replay) message(m agent.Message) {
	step := p.step
	switch m.Role {
	case agent.RoleUser:
		p.emit(agent.UserEvent{Text: m.Text, Source: m.Source})
	case agent.RoleAssistant:
		if m.Reasoning != "" {
			p.emit(agent.ReasoningEvent{Text: m.Reasoning})
		}
		if m.Text != "" {
			p.emit(agent.TextEvent{Text: m.Text})
		}
		p.waiting = slices.Clone(m.Calls)
	case agent.RoleTool:
		step = p.callStep // the call may have moved the plan on
		p.start(m.CallID)
		p.emit(agent.ResultEvent{ID: m.CallID, Title: m.Title, Output: m.Text, Metadata: m.Metadata, Failed: m.Failed, Took: m.Took})
	}
	p.add(step, m.Usage, m.Took)
	p.callStep = p.step
}

func (p *replay) start(id string) {
	if i := slices.IndexFunc(p.waiting, func(call agent.Call) bool { return call.ID == id }); i >= 0 {
		p.emit(protocol.Call{CallEvent: agent.CallEvent{ID: id, Name: p.waiting[i].Name, Args: p.waiting[i].Args}, Step: p.callStep})
		p.waiting = slices.Delete(p.waiting, i, i+1)
	}
}

func (p *replay) extra(value json.RawMessage) {
	var a extra
	_ = json.Unmarshal(value, &a) // one that is damaged is left out
	if a.Usage != nil && a.Step != 0 {
		p.add(a.Step, *a.Usage, a.Took)
	} else if a.Usage != nil {
		p.charge(*a.Usage)
	}
	if a.Call != nil && a.Result != nil {
		p.start(a.Call.Parent)
		a.Result.Took = a.Took
		p.emit(protocol.Call{CallEvent: *a.Call, Step: p.callStep, Worker: a.Worker})
		p.emit(*a.Result)
	}
}
