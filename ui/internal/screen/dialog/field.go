package dialog

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen/editor"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const mostFieldRows = 16

// Field asks for some text.
type Field struct {
	Base
	Text   editor.Editor
	title  string
	accept func(string)
	hints  keys.Hints
}

// NewField returns a field that holds value. It closes before it calls accept.
func NewField(title, value string, accept func(string)) *Field {
	f := &Field{title: title, accept: accept}
	f.Text.Set(value)
	return f
}

// Press edits the text, or accepts it.
func (f *Field) Press(msg tea.KeyMsg) {
	if !f.Text.Press(msg) && keys.Send.Matches(msg) {
		f.Close()
		f.accept(f.Text.Value())
	}
}

// Paste adds to the text.
func (f *Field) Paste(text string) { f.Text.Paste(text) }

// View shows the title and the text.
func (f *Field) View(width, most int) (view widget.Frame) {
	hints := f.hints.View(width, keys.Send.As(words.Say("ok"), nil), keys.Back.As(words.Say("cancel"), nil))
	view.Add(widget.Rule(widget.Title(f.title), hints, width))
	view.Stack(widget.Prompt(&f.Text, width, min(most-1, mostFieldRows)))
	return view
}
