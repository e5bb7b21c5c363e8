package diff

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/cairn/cairn/ui/internal/view/markdown"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// Stat shows how many lines were added and removed.
func (f *File) Stat() string {
	return theme.Added.On(fmt.Sprint("+", f.Added)) + " " + theme.Removed.On(fmt.Sprint("-", f.Removed))
}

// Label is the file's name in style, and what happened to it. The start of the name gives way first.
func (f *File) Label(style text.Style, width int) string {
	facts := f.Stat()
	if f.Remark != "" {
		facts += " " + theme.Muted.On(text.Line(f.Remark))
	}
	return text.Fit(style.On(text.Tail(text.Line(f.Path), width-text.Width(facts)-1))+" "+facts, width)
}

// Draw returns the row's lines.
func (r *Row) Draw(width int) []string {
	switch {
	case r.Hunk == nil:
		label := text.Fit(theme.Border.On("── ")+r.File.Label(theme.Strong, width-4)+" ", width)
		return []string{label + theme.Border.On(strings.Repeat("─", max(0, width-text.Width(label))))}
	case r.Line() == nil:
		return []string{text.Fit(theme.Muted.On(fmt.Sprintf("%*s", r.File.digits, "⋮")), width)}
	case !r.split:
		return r.column(r.left, r.left.Number(), width)
	}
	half := (width - 1) / 2
	var left, right []string
	if r.left != nil {
		left = r.column(r.left, r.left.Old, half)
	}
	if r.right != nil {
		right = r.column(r.right, r.right.New, width-half-1)
	}
	lines := make([]string, max(len(left), len(right)))
	for i := range lines {
		if i < len(left) {
			lines[i] = left[i]
		}
		lines[i] += strings.Repeat(" ", max(0, half-text.Width(lines[i]))) + theme.Border.On("│")
		if i < len(right) {
			lines[i] += right[i]
		}
	}
	return lines
}

// column draws a line behind its number and its sign.
func (r *Row) column(line *Line, number, width int) []string {
	var sign, tint, word text.Style
	switch line.Kind {
	case Added:
		sign, tint, word = theme.Added, theme.AddedLine, theme.AddedWord
	case Removed:
		sign, tint, word = theme.Removed, theme.RemovedLine, theme.RemovedWord
	case remark:
		return theme.Muted.Wrap(width, strings.Repeat(" ", r.File.digits+3)+text.Line(line.Text))
	}
	room := max(width-r.File.digits-3, 2)
	// A wrapped row has no number and another sign, so that it cannot pass for a line of the file.
	wrapped := (tint + theme.Muted).On(strings.Repeat(" ", r.File.digits) + " ↪ ")
	first := (tint + cmp.Or(sign, theme.Muted)).On(fmt.Sprintf("%*d %c ", r.File.digits, number, line.Kind))
	if line.continued {
		first = wrapped
	}
	lines := text.Wrap(room, r.spans(line, sign, tint, word)...)
	for i := range lines {
		if tint != text.Plain {
			lines[i] += tint.On(strings.Repeat(" ", max(0, room-text.Width(lines[i]))))
		}
		lines[i] = text.Fit(first+lines[i], width)
		first = wrapped
	}
	return lines
}

// spans colours a line. Where there is no tint to show that it changed, it takes the colour of its sign.
func (r *Row) spans(line *Line, sign, tint, word text.Style) []text.Span {
	clean := line.clean()
	spans := []text.Span{{Text: clean, Style: sign}}
	if tint != text.Plain || line.Kind == Kept {
		spans = markdown.Highlight(clean, cmp.Or(strings.TrimPrefix(path.Ext(r.File.Path), "."), path.Base(r.File.Path)))
	}
	for i := range spans {
		spans[i].Style = tint + spans[i].Style
	}
	if line.other == nil {
		return spans
	}
	return mark(spans, changedWords(clean, line.other.clean()), word)
}

// clean shows a carriage return only where it is what changed.
func (l *Line) clean() string {
	content := l.Text
	if l.other == nil || strings.HasSuffix(l.other.Text, "\r") {
		content = strings.TrimSuffix(content, "\r")
	}
	return text.Squeeze(text.Clean(content))
}
