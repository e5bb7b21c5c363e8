// Package screentest lets a pane be tested alone.
package screentest

import (
	"context"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
)

// Host is a screen with no terminal. Its background work is done at once, and its timers never fire.
type Host struct {
	dialog.Stack
	Flashed, Copied string
}

// Flash keeps the remark.
func (h *Host) Flash(remark string) { h.Flashed = remark }

// OK keeps the error as a remark.
func (h *Host) OK(err error) bool {
	if err != nil {
		h.Flashed = err.Error()
	}
	return err == nil
}

// Background does the work, and then what it returns.
func (*Host) Background(work func(context.Context) func()) { work(context.Background())() }

// Task is Background.
func (h *Host) Task(work func(context.Context) func()) func() {
	h.Background(work)
	return func() {}
}

// Post calls then.
func (*Host) Post(then func()) { then() }

// After does nothing.
func (*Host) After(time.Duration, func()) {}

// Edit adds a line.
func (*Host) Edit(text, _ string) (string, error) { return text + "edited\n", nil }

// Copy keeps the text.
func (h *Host) Copy(text string) { h.Copied = text }

// Press gives each key to the top dialog, or if there is none to pane. A key is its name, or else text.
func (h *Host) Press(pane func(tea.KeyMsg), names ...string) {
	for _, name := range names {
		msg := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
		for kind := tea.KeyF20; kind <= tea.KeyBackspace; kind++ {
			if kind.String() == name && len(name) > 1 {
				msg = tea.KeyMsg{Type: kind}
			}
		}
		if top := h.Top(); top != nil {
			top.Press(msg)
		} else {
			pane(msg)
		}
	}
}

// Shows fails the test unless lines have each part, and lack each that starts with "!". Runs of spaces count as one.
func Shows(t *testing.T, lines []string, parts ...string) {
	t.Helper()
	shown := strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
	for _, part := range parts {
		if text, lacks := strings.CutPrefix(part, "!"); strings.Contains(shown, text) == lacks {
			t.Errorf("want %q in:\n%s", part, strings.Join(lines, "\n"))
		}
	}
}
