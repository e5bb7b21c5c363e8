package ui

import (
	"errors"
	"strings"

	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/ui/internal/core/record"
	"github.com/cairn/cairn/ui/internal/view/text"
)

func (m *model) pickConversation() {
	places := m.conversation.Config().Places
	stored, err := record.List(places)
	if !m.ok(err) || !m.idle() {
		return
	}
	var all []option
	for _, c := range stored {
		if c.ID != m.conversation.Record().ID() {
			all = append(all, option{c.Title, c.ID + " " + c.Modified.Format("2006-01-02 15:04"), func() { m.openConversation(c.ID, false) }})
		}
	}
	if len(all) == 0 {
		m.flashf("This folder has no other conversation.")
		return
	}
	p, doomed := newPicker("Conversations", all), ""
	p.remove = func(o option) bool {
		if id, _, _ := strings.Cut(o.remark, " "); id != doomed {
			doomed = id
			m.flashf("Press ctrl+d again to delete it for good.")
			return false
		}
		return m.ok(record.Delete(places, doomed))
	}
	m.open(p)
}

// openConversation switches to a stored conversation, a copy of it, or with no id a new one.
func (m *model) openConversation(id string, fork bool) {
	if !m.idle() {
		return
	}
	switch next, err := m.conversation.Switch(id, fork); {
	case errors.Is(err, history.ErrLocked):
		draw := func(width int) []string { return text.Plain.Wrap(width, "Another cairn is using that conversation.") }
		m.open(newViewer("In use", draw, bind("enter", "go on with a copy", func(m *model) {
			m.close(m.top())
			m.openConversation(id, true)
		})))
	case m.ok(err):
		m.conversation = next
		m.reload()
	}
}
