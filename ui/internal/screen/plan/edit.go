package plan

import (
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Keys move in the plan and edit it.
func (p *Pane) Keys() []keys.Binding {
	return []keys.Binding{
		keys.Down.Does(func() { p.Select(p.List.Selected + 1) }),
		keys.Up.Does(func() { p.Select(p.List.Selected - 1) }),
		keys.First.Does(func() { p.Select(0) }),
		keys.Last.Does(func() { p.Select(len(p.steps)) }),
		keys.MoveDown.Does(p.OnStep(func(s todo.Step) { p.move(s, 1) })),
		keys.MoveUp.Does(p.OnStep(func(s todo.Step) { p.move(s, -1) })),
		keys.AddStep.As(words.Say("add"), p.add),
		keys.EditStep.As(words.Say("edit"), p.OnStep(p.reword)),
		keys.SetCheck.As(words.Say("check"), p.OnStep(p.setCheck)),
		keys.DeleteStep.As(words.Say("delete"), p.OnStep(p.delete)),
		keys.Undo.Does(p.undoLast),
	}
}

// OnStep makes a key's action of one that needs a selected step.
func (p *Pane) OnStep(action func(todo.Step)) func() {
	return func() {
		if step := p.Selected(); step.ID != 0 {
			action(step)
		}
	}
}

// Edits counts the edits that can be undone.
func (p *Pane) Edits() int { return len(p.undo) }

// UndoTo takes back edits until that many are left.
func (p *Pane) UndoTo(edits int) {
	for len(p.undo) > edits {
		p.undoLast()
	}
}

func (p *Pane) change(change func(*todo.Plan) error) bool {
	err := p.edit(change)
	p.Refresh()
	return p.host.OK(err)
}

// changeStep makes an edit of one step that can be undone.
func (p *Pane) changeStep(id int, change func(*todo.Plan) error) bool {
	at := p.index(id)
	if at < 0 {
		p.host.Flash(words.Say("Step %d is no longer in the plan.", id))
		return false
	}
	was := p.steps[at]
	if !p.change(change) {
		return false
	}
	p.undo = append(p.undo, func(plan *todo.Plan) error { return plan.Restore(was, at) })
	return true
}

func (p *Pane) add() {
	at := min(p.List.Selected+1, len(p.steps))
	p.host.Open(dialog.NewField(words.Say("New step"), "", func(content string) {
		var id int
		added := p.change(func(plan *todo.Plan) (err error) {
			id, err = plan.Add(at, strings.TrimSpace(content))
			return err
		})
		if added {
			p.undo = append(p.undo, func(plan *todo.Plan) error { return plan.Delete(id) })
			p.Select(at)
		}
	}))
}

func (p *Pane) reword(s todo.Step) {
	p.host.Open(dialog.NewField(words.Say("Step %d", s.ID), s.Content, func(content string) {
		p.changeStep(s.ID, func(plan *todo.Plan) error { return plan.Reword(s.ID, strings.TrimSpace(content)) })
	}))
}

func (p *Pane) setCheck(s todo.Step) {
	title := words.Say("Check for step %d: a command that exits 0 once it is done", s.ID)
	if s.Replaced != "" {
		title = words.Say("Accept this in place of: %s", s.Replaced)
	}
	p.host.Open(dialog.NewField(title, s.Check, func(check string) {
		p.changeStep(s.ID, func(plan *todo.Plan) error { return plan.SetCheck(s.ID, strings.TrimSpace(check)) })
	}))
}

func (p *Pane) delete(s todo.Step) {
	if p.changeStep(s.ID, func(plan *todo.Plan) error { return plan.Delete(s.ID) }) {
		p.host.Flash(words.Say("Deleted step %d. %s brings it back.", s.ID, keys.Undo.Key()))
	}
}

func (p *Pane) move(s todo.Step, by int) {
	if to := p.List.Selected + by; to >= 0 && to < len(p.steps) {
		p.changeStep(s.ID, func(plan *todo.Plan) error { return plan.Move(s.ID, to) })
	}
}

func (p *Pane) undoLast() {
	last := len(p.undo) - 1
	if last < 0 {
		p.host.Flash(words.Say("No edit to undo. /rewind undo takes back a rewind."))
		return
	}
	p.change(p.undo[last])
	p.undo = p.undo[:last]
}
