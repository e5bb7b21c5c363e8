package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
)

func (m *model) editPlan(change func(*todo.Plan) error) bool {
	err := m.conversation.EditPlan(change)
	m.refreshPlan()
	return m.ok(err)
}

// editStep makes an edit of one step that u can take back.
func (m *model) editStep(id int, change func(*todo.Plan) error) {
	at := slices.IndexFunc(m.plan.steps, func(s todo.Step) bool { return s.ID == id })
	if at < 0 {
		m.flashf("Step %d is no longer in the plan.", id)
		return
	}
	if was := m.plan.steps[at]; m.editPlan(change) {
		m.plan.undo = append(m.plan.undo, func(p *todo.Plan) error { return p.Restore(was, at) })
	}
}

// onStep makes a key's action of one that needs a selected step.
func onStep(action func(*model, todo.Step)) func(*model) {
	return func(m *model) {
		if step, ok := m.plan.selected(); ok {
			action(m, step)
		}
	}
}

func (m *model) addStep() {
	at := min(m.plan.list.selected+1, len(m.plan.steps))
	m.open(newField("New step", "", func(content string) {
		var id int
		if m.editPlan(func(p *todo.Plan) (err error) { id, err = p.Add(at, strings.TrimSpace(content)); return err }) {
			m.plan.undo = append(m.plan.undo, func(p *todo.Plan) error { return p.Delete(id) })
			m.selectStep(at)
		}
	}))
}

func (m *model) rewordStep(s todo.Step) {
	m.open(newField(fmt.Sprintf("Step %d", s.ID), s.Content, func(content string) {
		m.editStep(s.ID, func(p *todo.Plan) error { return p.Reword(s.ID, strings.TrimSpace(content)) })
	}))
}

func (m *model) setCheck(s todo.Step) {
	title := fmt.Sprintf("Check for step %d: a command that exits 0 once it is done", s.ID)
	if s.Replaced != "" {
		title = "Accept this in place of: " + s.Replaced
	}
	m.open(newField(title, s.Check, func(check string) {
		m.editStep(s.ID, func(p *todo.Plan) error { return p.SetCheck(s.ID, strings.TrimSpace(check)) })
	}))
}

func (m *model) deleteStep(s todo.Step) {
	m.editStep(s.ID, func(p *todo.Plan) error { return p.Delete(s.ID) })
	m.flashf("Deleted step %d. u brings it back.", s.ID)
}

func moveStep(by int) func(*model) {
	return onStep(func(m *model, s todo.Step) {
		if to := m.plan.list.selected + by; to >= 0 && to < len(m.plan.steps) {
			m.editStep(s.ID, func(p *todo.Plan) error { return p.Move(s.ID, to) })
		}
	})
}

func (m *model) undoEdit() {
	last := len(m.plan.undo) - 1
	if last < 0 {
		m.flashf("No edit to undo. /rewind undo takes back a rewind.")
		return
	}
	m.editPlan(m.plan.undo[last])
	m.plan.undo = m.plan.undo[:last]
}

func (m *model) runPlan() {
	if m.conversation.CanRunPlan() && m.started(m.conversation.RunPlan()) {
		m.chat.list.follow()
		m.setFocus(focusInput)
		m.refreshPlan()
	}
}
