package ui

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen/editor"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// layer is a dialog that the user opened. The top one has the keys, and the place of the input.
type layer interface {
	press(m *model, msg tea.KeyMsg)
	paste(text string)
	scroll(lines int)
	// dismiss is esc.
	dismiss(m *model)
	// view returns at most most rows.
	view(width, most int) frame
}

func (m *model) open(l layer) { m.layers = append(m.layers, l) }

func (m *model) close(l layer) {
	m.layers = slices.DeleteFunc(m.layers, func(other layer) bool { return other == l })
}

func (m *model) top() layer {
	if len(m.layers) == 0 {
		return nil
	}
	return m.layers[len(m.layers)-1]
}

func title(s string) string { return (text.Bold + text.Cyan).On(text.Line(s)) }

// field asks for some text.
type field struct {
	editor.Editor
	title  string
	accept func(string)
}

func newField(title, value string, accept func(string)) *field {
	f := &field{title: title, accept: accept}
	f.Set(value)
	return f
}

func (f *field) press(m *model, msg tea.KeyMsg) {
	if !f.Press(msg) && msg.Type == tea.KeyEnter {
		m.close(f)
		f.accept(f.Value())
	}
}

func (f *field) paste(text string) { f.Paste(text) }
func (f *field) scroll(int)        {}
func (f *field) dismiss(m *model)  { m.close(f) }

func (f *field) view(width, most int) frame {
	view := frame{lines: []string{rule(title(f.title), text.Faint.On("enter · esc"), width)}}
	view.stack(editorView(&f.Editor, width, min(most-1, 2*mostInputRows)))
	return view
}

// page is lines that scroll.
type page struct {
	entry
	top, height int
}

func (p *page) scroll(lines int) { p.top = max(0, min(p.top+lines, len(p.lines)-p.height)) }

func (p *page) overflows() bool { return len(p.lines) > p.height }

func (p *page) view(width, most int) []string {
	p.height = max(0, min(most, len(p.at(max(width-2, 1)))))
	p.scroll(0)
	return text.Hang(" ", " ", slices.Clone(p.lines[p.top:p.top+p.height]))
}

// unseen says how much lies beyond the view.
func (p *page) unseen() string {
	if below := len(p.lines) - p.top - p.height; below > 0 {
		return (text.Bold + text.Yellow).On("↓ " + text.Plural(below, "more line") + ": pgdown")
	} else if p.top > 0 {
		return text.Faint.On("↑ " + text.Plural(p.top, "line"))
	}
	return ""
}

// viewer shows something long, with keys of its own.
type viewer struct {
	page
	title     string
	keys      []binding
	dismissed func()
}

func newViewer(title string, draw func(width int) []string, keys ...binding) *viewer {
	return &viewer{page: page{entry: entry{draw: draw}}, title: title, keys: keys}
}

func (m *model) showText(title, content string) {
	m.open(newViewer(title, func(width int) []string { return text.Plain.Wrap(width, text.Prose(content)) }))
}

func (v *viewer) press(m *model, msg tea.KeyMsg) {
	by := func(lines int) func(*model) { return func(*model) { v.scroll(lines) } }
	m.dispatch(append(slices.Clone(v.keys),
		bind("j down", "", by(1)), bind("k up", "", by(-1)), bind("g home", "", by(-len(v.lines))), bind("G end", "", by(len(v.lines))),
		bind("q", "", v.dismiss)), msg)
}

func (v *viewer) paste(string) {}

func (v *viewer) dismiss(m *model) {
	if m.close(v); v.dismissed != nil {
		v.dismissed()
	}
}

func (v *viewer) view(width, most int) frame {
	var keys []string
	for _, b := range v.keys {
		keys = append(keys, text.Bold.On(b.Help().Key)+" "+b.Help().Desc)
	}
	lines := v.page.view(width, most-2)
	footer := rule(strings.Join(append(keys, text.Bold.On("esc")+" close"), " · "), "", width)
	return frame{lines: slices.Concat([]string{rule(title(v.title), v.unseen(), width)}, lines, []string{footer})}
}

// picker chooses from a list that typing narrows.
type picker struct {
	options
	filter     editor.Editor
	title      string
	candidates []option
	// note is shown above the list.
	note string
	// typed, if set, takes text that matches nothing. remove, if set, is ctrl+d.
	typed  func(string)
	remove func(option) bool
}

func newPicker(title string, candidates []option) *picker {
	p := &picker{title: title}
	p.set(candidates)
	return p
}

func (p *picker) set(candidates []option) {
	p.candidates, p.all = candidates, nil
	words := strings.Fields(strings.ToLower(p.filter.Value()))
	for _, o := range candidates {
		haystack := strings.ToLower(o.label + " " + o.remark)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(haystack, word) }) {
			p.all = append(p.all, o)
		}
	}
	p.scroll(0)
}

func (p *picker) press(m *model, msg tea.KeyMsg) {
	switch {
	case p.move(msg):
	case msg.Type == tea.KeyEnter && len(p.all) > 0:
		m.close(p)
		p.all[p.selected].choose()
	case msg.Type == tea.KeyEnter && p.typed != nil && !p.filter.Empty():
		m.close(p)
		p.typed(strings.TrimSpace(p.filter.Value()))
	case msg.Type == tea.KeyCtrlD && p.remove != nil && len(p.all) > 0:
		if gone := p.all[p.selected]; p.remove(gone) {
			p.set(slices.DeleteFunc(p.candidates, func(o option) bool { return o.label == gone.label && o.remark == gone.remark }))
		}
	case p.filter.Press(msg):
		p.selected = 0
		p.set(p.candidates)
	}
}

func (p *picker) paste(pasted string) {
	p.filter.Insert(text.Line(head(pasted)))
	p.set(p.candidates)
}

func (p *picker) scroll(lines int) { p.selected = max(0, min(p.selected+lines, len(p.all)-1)) }
func (p *picker) dismiss(m *model) { m.close(p) }

func (p *picker) view(width, most int) frame {
	view := frame{lines: []string{rule(title(p.title), text.Faint.On(fmt.Sprint(len(p.all))), width)}}
	if p.note != "" {
		note := text.Hang(" ", " ", text.Plain.Wrap(width-2, text.Prose(p.note)))
		view.add(note[:min(len(note), (most-3)/2)]...)
	}
	view.add(p.lines(width, min(most-2-len(view.lines), 14))...)
	keys := "type to search · ↑ ↓ · enter · esc"
	if p.remove != nil {
		keys += " · ctrl+d delete"
	}
	view.add(rule("", text.Faint.On(keys), width))
	view.stack(editorView(&p.filter, width, 1))
	return view
}
