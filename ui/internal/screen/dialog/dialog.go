// Package dialog has what opens over the input and takes the keys: a field, a picker and a viewer.
package dialog

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen/widget"
)

// Dialog is anything that can be on the stack. Embed [Base] for the parts that need nothing special.
type Dialog interface {
	Press(tea.KeyMsg)
	Paste(string)
	Scroll(lines int)
	// Refresh says that the plan or a verdict has changed.
	Refresh()
	// Dismiss is the user leaving it without an answer.
	Dismiss()
	Closed() bool
	// View returns at most most rows.
	View(width, most int) widget.Frame
}

// Base is a dialog that ignores pastes and does not scroll.
type Base struct{ closed bool }

// Close takes the dialog off its stack.
func (b *Base) Close() { b.closed = true }

// Closed reports whether it has been closed.
func (b *Base) Closed() bool { return b.closed }

// Dismiss closes it.
func (b *Base) Dismiss() { b.Close() }

// Paste does nothing.
func (*Base) Paste(string) {}

// Scroll does nothing.
func (*Base) Scroll(int) {}

// Refresh does nothing.
func (*Base) Refresh() {}

// Stack has the open dialogs. The top one is shown, and has the keys.
type Stack struct{ open []Dialog }

// Open puts d on top.
func (s *Stack) Open(d Dialog) { s.open = append(s.open, d) }

// Refresh refreshes them all.
func (s *Stack) Refresh() {
	for _, d := range s.open {
		d.Refresh()
	}
}

// Top returns the dialog that has the keys, or nil.
func (s *Stack) Top() Dialog {
	s.open = slices.DeleteFunc(s.open, Dialog.Closed)
	if len(s.open) == 0 {
		return nil
	}
	return s.open[len(s.open)-1]
}
