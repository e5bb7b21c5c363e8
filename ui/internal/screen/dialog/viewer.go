package dialog

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Quiet is how long the keys must have been still for a letter to be an answer, and no part of a sentence.
const Quiet = 500 * time.Millisecond

// Viewer shows something long, with keys of its own.
type Viewer struct {
	Base
	Title string
	Page  widget.Page
	Keys  []keys.Binding
	// Decline, if set, is a key that does no harm, and so works even within a sentence.
	Decline keys.Binding
	// Dismissed, if set, is called once the user has left it without a choice.
	Dismissed func()

	lastText time.Time
	hints    keys.Hints
}

// NewViewer returns a viewer of content.
func NewViewer(title string, content widget.Content, bindings ...keys.Binding) *Viewer {
	v := &Viewer{Title: title, Keys: bindings}
	v.Page.Set(content)
	return v
}

// NewText returns a viewer of anyone's text.
func NewText(title, content string) *Viewer {
	return NewViewer(title, widget.Text(text.Plain, text.Prose(content)))
}

// Offer adds a choice that closes the viewer.
func (v *Viewer) Offer(action *keys.Action, label string, do func()) {
	v.Keys = append(v.Keys, action.As(label, func() {
		v.Close()
		do()
	}))
}

// DistrustTyping is for a viewer that the user did not ask for: a letter that was typed ahead is no answer.
func (v *Viewer) DistrustTyping() { v.lastText = time.Now() }

// Press scrolls, or does one of its keys. A letter in the middle of a sentence does none of them.
func (v *Viewer) Press(msg tea.KeyMsg) {
	inSentence := keys.IsText(msg) && time.Since(v.lastText) < Quiet
	if !inSentence && keys.Run(msg, v.Keys...) {
		return
	}
	handled := keys.Run(msg,
		v.Decline,
		keys.Down.Does(func() { v.Scroll(1) }),
		keys.Up.Does(func() { v.Scroll(-1) }),
		keys.First.Does(func() { v.Page.ScrollTo(0) }),
		keys.Last.Does(func() { v.Page.ScrollTo(len(v.Page.Entries)) }),
		keys.Close.Does(v.Dismiss))
	if inSentence || !handled && keys.IsText(msg) {
		v.lastText = time.Now()
	}
}

// Scroll moves the page.
func (v *Viewer) Scroll(lines int) { v.Page.Scroll(lines) }

// Dismiss closes it.
func (v *Viewer) Dismiss() {
	v.Close()
	if v.Dismissed != nil {
		v.Dismissed()
	}
}

// View shows the page between its title and its keys.
func (v *Viewer) View(width, most int) (view widget.Frame) {
	lines := v.Page.View(width, most-2)
	view.Add(widget.Heading(widget.Title(v.Title), v.Page.Unseen(), width))
	view.Add(lines...)
	view.Add(widget.Rule(v.hints.View(width-4, append(slices.Clip(v.Keys), v.Decline, keys.Back.As(words.Say("close"), nil))...), "", width))
	return view
}
