package ui

import "github.com/cairn/cairn/ui/internal/view/text"

// reading is the list that has the keys: the chat or the tool log.
func (m *model) reading() *list { return m.listOf(m.focus) }

func (m *model) showEntry() {
	e := m.reading().current()
	if e == nil {
		return
	}
	draw := e.whole
	if draw == nil {
		draw = func(width int) []string { return text.Plain.Wrap(width, text.Prose(e.source())) }
	}
	m.open(newViewer("The whole item", draw, bind("y", "copy", func(m *model) { m.copy(e.source()) })))
}

func (m *model) copyEntry() {
	if e := m.reading().current(); e != nil {
		m.copy(e.source())
	}
}

func (m *model) copy(source string) {
	m.device.Copy(source)
	m.flashf("Copied %s.", text.Plural(len([]rune(source)), "character"))
}

func (m *model) search() {
	m.open(newField("Search", "", func(query string) {
		m.input.query = query
		m.reading().selected++ // so that the selected item is looked at first
		m.findAgain(-1)
	}))
}

func (m *model) findAgain(direction int) {
	if l := m.reading(); m.input.query == "" || !l.find(m.input.query, direction) {
		l.selected = min(l.selected, len(l.entries)-1)
		m.flashf("No match for %q.", m.input.query)
	}
}
