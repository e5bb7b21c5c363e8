package ui

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/view/markdown"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// approval asks whether a call may run.
type approval struct {
	*request
	permit.Question
	answer func(permit.Answer)
}

func newApproval(q protocol.Approval, answer func(permit.Answer)) *request {
	a := approval{&request{id: q.ID, title: "Allow " + strings.TrimSpace(q.Tool+" "+q.Path) + "?"}, q.Question, answer}
	if q.Command != "" {
		what := "this command"
		if q.CheckOf != 0 {
			what = fmt.Sprintf("the check of step %d", q.CheckOf)
		}
		a.title = "Run " + what + strings.TrimSuffix(" in "+q.Path, " in ") + "?"
	}
	a.body.draw = a.draw
	a.choices = []binding{bind("y Y", "yes", func(m *model) { a.reply(m, permit.Answer{Allow: true}) })}
	if len(q.Rules) > 0 {
		a.choices = append(a.choices, bind("a A", "always", a.always))
	}
	a.choices = append(a.choices, bind("n N", "no", a.refuse))
	if q.Command != "" || q.Diff != "" {
		a.choices = append(a.choices, bind("e E", "edit first", a.edit))
	}
	return a.request
}

func (a approval) draw(width int) []string {
	lines := excerpt(text.Faint.Wrap(width, text.Line(head(a.Why))), 2)
	switch {
	case a.Command != "":
		command := text.Wrap(width-2, markdown.Highlight(text.Squeeze(text.Clean(a.Command)), "bash")...)
		lines = append(lines, text.Hang(text.Faint.On("$ "), "  ", command)...)
	case a.Diff != "":
		lines = append(lines, text.Diff(width, hunks(a.Diff))...)
	}
	if a.Path != "" && (text.Width(a.title) > width/2 || text.Line(a.Path) != a.Path) {
		lines = append(text.Bold.Wrap(width, text.Squeeze(text.Clean(a.Path))), lines...)
	}
	if a.Detail != "" {
		lines = append(lines, text.Plain.Wrap(width, text.Squeeze(text.Clean(a.Detail)))...)
	}
	return lines
}

func (a approval) reply(m *model, answer permit.Answer) {
	m.answered(a.request)
	a.answer(answer)
}

func (a approval) always(m *model) { a.offerRules(m, strings.Join(a.Rules, "\n")) }

func (a approval) offerRules(m *model, rules string) {
	m.ask(a.request, newField("Always allow in this project, one rule a line", rules, func(edited string) {
		if m.ok(m.conversation.Workspace().ChangeRules(strings.FieldsFunc(edited, func(r rune) bool { return r == '\n' }), nil)) {
			a.reply(m, permit.Answer{Allow: true})
		} else {
			a.offerRules(m, edited)
		}
	}))
}

func (a approval) refuse(m *model) {
	m.ask(a.request, newField("Why not? The model will be told. enter alone refuses", "", func(reason string) {
		a.reply(m, permit.Answer{Reason: strings.TrimSpace(reason)})
	}))
}

func (a approval) edit(m *model) {
	allow := func(edited string) { a.reply(m, permit.Answer{Allow: true, Edited: &edited}) }
	if a.Command != "" {
		m.ask(a.request, newField("Run this instead", a.Command, allow))
		return
	}
	switch edited, err := m.device.Edit(a.Content, filepath.Ext(a.Path)); {
	case !m.ok(err):
	case edited == a.Content:
		m.flashf("You changed nothing, so the question stands.")
	default:
		allow(edited)
	}
}
