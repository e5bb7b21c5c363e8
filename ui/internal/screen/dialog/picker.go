package dialog

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen/editor"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const mostPickerRows = 14

// Picker chooses from a list that typing narrows. It closes before it acts on a choice.
type Picker struct {
	Base
	// Note is shown above the list.
	Note string
	// Typed, if set, takes text that matches nothing.
	Typed func(string)
	// RemoveLabel says what the options' Remove does, if they have one.
	RemoveLabel string

	title      string
	candidates []widget.Option
	matches    widget.Options
	filter     editor.Editor
	hints      keys.Hints
}

// NewPicker returns a picker of candidates.
func NewPicker(title string, candidates []widget.Option) *Picker {
	p := &Picker{title: title}
	p.Set(candidates)
	return p
}

// Set changes the candidates, and keeps what has been typed.
func (p *Picker) Set(candidates []widget.Option) {
	p.candidates, p.matches.All = candidates, nil
	wanted := strings.Fields(strings.ToLower(p.filter.Value()))
	for _, o := range candidates {
		all := strings.ToLower(o.Label + " " + o.Remark)
		if !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(all, word) }) {
			p.matches.All = append(p.matches.All, o)
		}
	}
	p.Scroll(0)
}

func (p *Picker) bindings() []keys.Binding {
	all := []keys.Binding{keys.Confirm.As(words.Say("choose"), p.choose)}
	if p.RemoveLabel != "" {
		all = append(all, keys.Remove.As(p.RemoveLabel, p.remove))
	}
	return append(all, keys.Back.As(words.Say("close"), nil))
}

// Press moves, chooses, or narrows the list.
func (p *Picker) Press(msg tea.KeyMsg) {
	if p.matches.Press(msg) || keys.Run(msg, p.bindings()...) {
		return
	}
	if p.filter.Press(msg) {
		p.matches.Selected = 0
		p.Set(p.candidates)
	}
}

func (p *Picker) choose() {
	switch {
	case len(p.matches.All) > 0:
		p.Close()
		p.matches.All[p.matches.Selected].Choose()
	case p.Typed != nil && !p.filter.Empty():
		p.Close()
		p.Typed(strings.TrimSpace(p.filter.Value()))
	}
}

func (p *Picker) remove() {
	if len(p.matches.All) == 0 {
		return
	}
	if gone := p.matches.All[p.matches.Selected]; gone.Remove != nil && gone.Remove() {
		p.Set(slices.DeleteFunc(p.candidates, func(o widget.Option) bool { return o.Label == gone.Label && o.Remark == gone.Remark }))
	}
}

// Paste narrows the list.
func (p *Picker) Paste(pasted string) {
	p.filter.Insert(text.Line(widget.Head(pasted)))
	p.Set(p.candidates)
}

// Scroll moves the selection.
func (p *Picker) Scroll(lines int) {
	p.matches.Selected = max(0, min(p.matches.Selected+lines, len(p.matches.All)-1))
}

// View shows the list above what has been typed.
func (p *Picker) View(width, most int) (view widget.Frame) {
	view.Add(widget.Rule(widget.Title(p.title), theme.Muted.On(fmt.Sprint(len(p.matches.All))), width))
	if p.Note != "" {
		note := text.Hang(" ", " ", text.Plain.Wrap(width-2, text.Prose(p.Note)))
		view.Add(note[:min(len(note), (most-3)/2)]...)
	}
	view.Add(p.matches.View(width, min(most-2-len(view.Lines), mostPickerRows))...)
	view.Add(widget.Rule(theme.Muted.On(words.Say("type to search")), p.hints.View(width-22, p.bindings()...), width))
	view.Stack(widget.Prompt(&p.filter, width, 1))
	return view
}
