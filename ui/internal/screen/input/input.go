// Package input is the pane where prompts are written: the text, its history and its completions.
package input

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen"
	"github.com/cairn/cairn/ui/internal/screen/editor"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
)

// Pane is the input. Set its exported fields before the first key.
type Pane struct {
	Host screen.Host
	// Files lists the project's files, on another goroutine. Commands lists what may follow a slash.
	Files    func(context.Context) []string
	Commands func() []widget.Option
	// Pasted hears where an image from the clipboard has been saved.
	Pasted func(path string)
	// Interpret returns what the text asks for, or nil if that cannot be done now and the text should stay.
	Interpret func(typed string) func()
	// Withdraw, if set, takes back the last message that waits for the model, if one does.
	Withdraw func() (message string, waited bool)
	// History has the earlier prompts, oldest first, and Save stores a new one, on another goroutine.
	History []string
	Save    func(prompt string) error

	text  editor.Editor
	menu  *menu
	files *fileIndex
	// back is how far up the history has been walked, and draft what was being written before.
	back  int
	draft editor.Editor
	// images is the folder for images from the clipboard, once there is one.
	images string
}

// Empty reports whether there is no text.
func (p *Pane) Empty() bool { return p.text.Empty() }

// Offer puts text before whatever is being written, for the user to send or change.
func (p *Pane) Offer(text string) {
	if !p.text.Empty() {
		text += "\n" + p.text.Value()
	}
	p.text.Set(text)
	p.menu = nil
}

// Paste adds text at the caret.
func (p *Pane) Paste(text string) {
	p.text.Paste(text)
	p.menu = nil
}

// Press edits the text, or sends it.
func (p *Pane) Press(msg tea.KeyMsg) {
	switch {
	case p.menu != nil && p.menu.Press(msg):
	case p.text.Press(msg):
		p.updateMenu()
	default:
		keys.Run(msg,
			keys.Send.Does(p.submit),
			keys.Previous.Does(p.previous),
			keys.Next.Does(func() { p.recall(-1) }),
			keys.External.Does(p.editOutside),
			keys.PasteImage.Does(p.pasteImage))
	}
}

func (p *Pane) recall(by int) {
	to := p.back + by
	if to < 0 || to > len(p.History) {
		return
	}
	if p.back == 0 {
		p.draft = p.text
	}
	p.back = to
	if to == 0 {
		p.text = p.draft
	} else {
		p.text.Set(p.History[len(p.History)-to])
	}
}

func (p *Pane) editOutside() {
	edited, err := p.Host.Edit(p.text.Value(), ".md")
	if p.Host.OK(err) {
		p.text.Set(strings.TrimRight(edited, "\r\n"))
		p.menu = nil
	}
}

func (p *Pane) submit() {
	namesFile := p.menu != nil && !p.menu.commands
	if p.Complete() && namesFile {
		return
	}
	typed := p.text.Value()
	act := p.Interpret(typed)
	if act == nil {
		return
	}
	p.text.Set("")
	p.back, p.draft = 0, editor.Editor{}
	if strings.TrimSpace(typed) != "" {
		p.remember(typed)
	}
	act()
}

func (p *Pane) remember(prompt string) {
	if n := len(p.History); n > 0 && p.History[n-1] == prompt {
		return
	}
	p.History = append(p.History, prompt)
	p.Host.Background(func(context.Context) func() {
		err := p.Save(prompt)
		return func() { p.Host.OK(err) }
	})
}

// View returns at most most rows of the text.
func (p *Pane) View(width, most int) widget.Frame { return widget.Prompt(&p.text, width, most) }

// BareView is View for a screen with room for nothing else.
func (p *Pane) BareView(width, height int) widget.Frame {
	lines, x, y := p.text.View(width, height)
	return widget.Frame{Lines: lines, X: x, Y: y, HasCaret: true}
}
