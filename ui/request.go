package ui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/view/text"
)

const (
	// quiet is how long the user must not have typed before a request takes the keys.
	quiet = 500 * time.Millisecond
	// bounce is too soon for a key to be an answer to what has just appeared.
	bounce = 200 * time.Millisecond
)

// request is something that the run waits for the user to answer: an approval or a question.
type request struct {
	id      protocol.RequestID
	title   string
	body    page
	choices []binding
	// listed choices are long, and stand one to a line.
	listed   bool
	selected int
	// field is the layer that one of its choices opened.
	field   layer
	arrived time.Time
	// visited is set once it has had the keys. Until then tab goes to it first, from any pane.
	visited bool
	// waking is set while a timer is due to look again at whether the user is quiet.
	waking bool
}

// armRequest hands the keys to a waiting request once nobody is typing.
func (m *model) armRequest() {
	if m.width < leastWidth || m.height < leastHeight+2 { // no room to show it
		if m.focus == focusRequest {
			m.focus = focusInput
		}
		return
	}
	if len(m.requests) == 0 || m.focus != focusInput || !m.input.Empty() || m.top() != nil {
		return
	}
	r := m.requests[0]
	wait := quiet - time.Since(m.lastTyped)
	if r.arrived.Sub(m.lastAnswered) > bounce { // a key now starts a sentence, and is no second press of the last answer
		wait = max(wait, bounce-time.Since(r.arrived))
	}
	if wait <= 0 {
		m.setFocus(focusRequest)
	} else if !r.waking {
		r.waking = true
		m.after(wait, func() { r.waking = false })
	}
}

func (m *model) addRequest(r *request) {
	r.arrived = time.Now()
	m.requests = append(m.requests, r)
	m.notify("waiting for you")
}

func (m *model) closeRequest(r *request) {
	m.close(r.field)
	m.requests = slices.DeleteFunc(m.requests, func(other *request) bool { return other == r })
	if m.focus == focusRequest {
		m.focus = focusInput
	}
}

func (m *model) answered(r *request) {
	m.closeRequest(r)
	m.lastAnswered, m.lastTyped = time.Now(), time.Time{}
	m.after(bounce, func() {})
}

// ask opens a field that goes away with its request.
func (m *model) ask(r *request, f *field) {
	r.field = f
	m.open(f)
}

// answerable is false while the request cannot have been read.
func (m *model) answerable() bool { return time.Since(m.lastAnswered) >= bounce }

func (m *model) pressRequest(msg tea.KeyMsg) {
	r := m.requests[0]
	switch {
	case !m.answerable():
	case msg.Type == tea.KeyLeft || msg.Type == tea.KeyUp:
		r.selected = (r.selected + len(r.choices) - 1) % len(r.choices)
	case msg.Type == tea.KeyRight || msg.Type == tea.KeyDown:
		r.selected = (r.selected + 1) % len(r.choices)
	case msg.Type == tea.KeyEnter:
		r.choices[r.selected].do(m)
	case m.dispatch(r.choices, msg):
	default: // the user has started to type after all
		m.focus, m.lastTyped = focusInput, time.Now()
		m.pressInput(msg)
	}
}

func (m *model) requestView(most int) frame {
	r := m.requests[0]
	choices := []string{""}
	if m.focus > focusRequest || !m.input.Empty() {
		choices[0] = text.Faint.On(text.Fit(" This waits while you type. tab goes to it.", m.width))
	}
	if m.focus == focusRequest && m.top() == nil {
		choices = r.choicesView(m.width, most/2)
		if !m.answerable() {
			choices = make([]string, len(choices))
		}
	}
	body := r.body.view(m.width, most-1-len(choices))
	heading := rule((text.Bold + text.Yellow).On(text.Line(r.title)), "", m.width)
	if unseen := r.body.unseen(); unseen != "" { // it must show, however long the title is
		heading = rule((text.Bold + text.Yellow).On(text.Fit(text.Line(r.title), m.width-text.Width(unseen)-8)), unseen, m.width)
	}
	return frame{lines: slices.Concat([]string{heading}, body, choices)}
}

func (r *request) choicesView(width, most int) []string {
	if r.listed {
		list := options{selected: r.selected}
		for _, choice := range r.choices {
			list.all = append(list.all, option{label: choice.Help().Key + " " + choice.Help().Desc})
		}
		return list.lines(width, most)
	}
	var row strings.Builder
	for i, choice := range r.choices {
		if help := choice.Help(); i == r.selected {
			row.WriteString(" " + (text.Reverse + text.Bold).On("▸"+help.Key+" "+help.Desc+" "))
		} else {
			row.WriteString("  " + (text.Bold + text.Cyan).On(help.Key) + " " + help.Desc + " ")
		}
	}
	return []string{text.Fit(row.String(), width)}
}

func newQuestion(q protocol.Question, answer func(string)) *request {
	r := &request{id: q.ID, title: "A question", listed: true}
	r.body.draw = func(width int) []string { return text.Plain.Wrap(width, text.Squeeze(text.Prose(q.Question))) }
	for i, choice := range q.Choices {
		r.choices = append(r.choices, bind(string(rune('1'+i)), choice, func(m *model) { m.answered(r); answer(choice) }))
	}
	r.choices = append(r.choices, bind("0", "Something else…", func(m *model) {
		m.ask(r, newField(q.Question, "", func(typed string) { m.answered(r); answer(typed) }))
	}))
	return r
}
