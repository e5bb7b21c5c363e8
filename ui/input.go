package ui

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/screen/editor"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// inputPane is where prompts are written.
type inputPane struct {
	editor.Editor
	menu  *menu
	files *fileIndex
	query string // the last search

	history []string
	// back is how far up the history has been walked, and draft what was being written before.
	back  int
	draft editor.Editor
}

// inputKeys are tried after the editor has passed a key up. Those without an action are the editor's own.
func inputKeys() []binding {
	return []binding{
		bind("enter", "send; during a run, steer it", (*model).submit),
		bind("ctrl+j", "new line (or alt+enter)", nil),
		bind("up", "earlier prompts", func(m *model) { m.input.recall(1) }),
		bind("down", "later prompts", func(m *model) { m.input.recall(-1) }),
		bind("ctrl+u", "clear", nil),
		bind("ctrl+g", "write it in $EDITOR", (*model).editDraft),
		bind("@", "name a file or an image", nil),
		bind("/", "a command", nil),
		bind("!", "run a shell command yourself", nil),
	}
}

func (m *model) pressInput(msg tea.KeyMsg) {
	switch {
	case m.input.Empty() && (string(msg.Runes) == "?" || string(msg.Runes) == "？"):
		m.showHelp()
	case m.input.menu != nil && m.input.menu.move(msg):
	case m.input.Press(msg):
		m.updateMenu()
	default:
		m.dispatch(inputKeys(), msg)
	}
}

func (in *inputPane) recall(by int) {
	to := in.back + by
	if to < 0 || to > len(in.history) {
		return
	}
	if in.back == 0 {
		in.draft = in.Editor
	}
	if in.back = to; to == 0 {
		in.Editor = in.draft
	} else {
		in.Set(in.history[len(in.history)-to])
	}
}

func (m *model) editDraft() {
	if edited, err := m.device.Edit(m.input.Value(), ".md"); m.ok(err) {
		m.input.Set(strings.TrimRight(edited, "\r\n"))
	}
}

func (m *model) submit() {
	if menu := m.input.menu; menu != nil {
		if m.complete(); !menu.commands {
			return
		}
	}
	typed := m.input.Value()
	if strings.TrimSpace(typed) == "" {
		if m.conversation.Mode() == permit.Plan && m.work == nil {
			m.runPlan()
		}
		return
	}
	act := m.interpret(typed)
	if act == nil {
		return
	}
	m.input.Set("")
	m.input.back, m.input.draft = 0, editor.Editor{}
	if n := len(m.input.history); n == 0 || m.input.history[n-1] != typed {
		m.input.history = append(m.input.history, typed)
		places := m.conversation.Config().Places
		m.background(func(context.Context) apply { err := places.SavePrompt(typed); return func() { m.ok(err) } })
	}
	act()
}

// interpret returns what typed asks for, or nil, with the reason shown, if that cannot be done now.
func (m *model) interpret(typed string) func() {
	if command, isShell := strings.CutPrefix(typed, "!"); isShell {
		if !m.idle() {
			return nil
		}
		return func() {
			m.chat.list.follow()
			m.started(m.conversation.Shell(strings.TrimSpace(command)))
		}
	}
	word := strings.Fields(typed)[0]
	// A path, or a sentence that starts with one, is no command.
	if typed[0] != '/' || strings.ContainsAny(word[1:], "/.") {
		return func() { m.send(typed) }
	}
	for _, c := range m.commands() {
		if "/"+c.name == word {
			return func() { c.run(m, strings.TrimSpace(typed[len(word):])) }
		}
	}
	m.flashf("There is no command %s. Start with a space to send it as text.", word)
	return nil
}

func (m *model) inputView(most int) frame {
	f := frame{lines: []string{rule(m.activity(), text.Faint.On(m.hint()), m.width)}}
	f.stack(editorView(&m.input.Editor, m.width, most))
	f.hasCaret = m.focus == focusInput
	return f
}

func editorView(e *editor.Editor, width, most int) frame {
	lines, x, y := e.View(width-2, max(most, 1))
	return frame{text.Hang(text.Cyan.On("❯ "), "  ", lines), x + 2, y, true}
}
