package diff

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/charmbracelet/x/ansi"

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

// looks are the styles of one kind of line.
type looks struct{ sign, tint, word text.Style }

func (l *Line) looks() looks {
	switch l.Kind {
	case Added:
		return looks{theme.Added, theme.AddedLine, theme.AddedWord}
	case Removed:
		return looks{theme.Removed, theme.RemovedLine, theme.RemovedWord}
	}
	return looks{sign: theme.Muted}
}

// margin is the line's number and its sign.
func (r *Row) margin(line *Line, number int) string {
	look := line.looks()
	return (look.tint + look.sign).On(fmt.Sprintf("%*d %c ", r.File.digits, number, line.Kind))
}

// tinted fills a row of line up to width.
func (l *Line) tinted(row string, width int) string {
	row = text.Fit(row, width)
	if tint := l.looks().tint; tint != text.Plain {
		row += tint.On(strings.Repeat(" ", max(0, width-text.Width(row))))
	}
	return row
}

// column draws a line behind its margin.
func (r *Row) column(line *Line, number, width int) []string {
	if line.Kind == remark {
		return theme.Muted.Wrap(width, strings.Repeat(" ", r.File.digits+3)+text.Line(line.Text))
	}
	// A wrapped row has no number and another sign, so that it cannot pass for a line of the file.
	wrapped := (line.looks().tint + theme.Muted).On(strings.Repeat(" ", r.File.digits) + " ↪ ")
	first := r.margin(line, number)
	if line.continued {
		first = wrapped
	}
	lines := text.Hang(first, wrapped, text.Wrap(max(width-r.File.digits-3, 2), r.spans(line)...))
	for i := range lines {
		lines[i] = line.tinted(lines[i], width)
	}
	return lines
}

// brief draws a line on one row, without its first indent cells. If that would not show where it
// starts to differ, more is left out.
func (r *Row) brief(indent, width int) string {
	line, room := r.left, width-r.File.digits-3
	var styled strings.Builder
	for _, span := range r.spans(line) {
		styled.WriteString(span.Style.On(span.Text))
	}
	clean := line.clean()
	cut, lead := min(indent, len(clean)), ""
	if line.other != nil {
		other := line.other.clean()
		longest, same := max(text.Width(clean), text.Width(other)), text.Width(commonStart(clean, other))
		if more := min(same-room/3, longest-room+1); longest-cut > room && more > cut {
			cut, lead = more, (line.looks().tint + theme.Muted).On("…")
		}
	}
	return line.tinted(r.margin(line, line.Number())+lead+ansi.TruncateLeft(styled.String(), cut, ""), width)
}

func commonStart(a, b string) string {
	for i, r := range a {
		if !strings.HasPrefix(b[i:], string(r)) {
			return a[:i]
		}
	}
	return a
}

// spans colours a line. Where there is no tint to show that it changed, it takes the colour of its sign.
func (r *Row) spans(line *Line) []text.Span {
	clean, look := line.clean(), line.looks()
	spans := []text.Span{{Text: clean, Style: look.sign}}
	if look.tint != text.Plain || line.Kind == Kept {
		spans = markdown.Highlight(clean, cmp.Or(strings.TrimPrefix(path.Ext(r.File.Path), "."), path.Base(r.File.Path)))
	}
	for i := range spans {
		spans[i].Style = look.tint + spans[i].Style
	}
	if line.other == nil {
		return spans
	}
	return mark(spans, changedWords(clean, line.other.clean()), look.word)
}

// clean shows a carriage return only where it is what changed.
func (l *Line) clean() string {
	content := l.Text
	if l.other == nil || strings.HasSuffix(l.other.Text, "\r") {
		content = strings.TrimSuffix(content, "\r")
	}
	return text.Squeeze(text.Clean(content))
}
