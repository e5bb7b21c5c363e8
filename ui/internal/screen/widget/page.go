package widget

import (
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Content is what a page shows at some width. Its entries should be small, since each is drawn whole.
type Content func(width int) []*Entry

// Drawn is content that is short enough to draw at once.
func Drawn(draw func(width int) []string) Content {
	return func(int) []*Entry { return []*Entry{{Draw: draw}} }
}

// Blank is an empty line.
func Blank() Content { return Text(text.Plain, "") }

// Text is clean text of any length.
func Text(style text.Style, clean string) Content {
	return func(int) (entries []*Entry) {
		for line := range strings.SplitSeq(clean, "\n") {
			for _, piece := range text.Pieces(line) {
				entries = append(entries, &Entry{Draw: func(width int) []string { return style.Wrap(width, piece) }})
			}
		}
		return entries
	}
}

// Diff is a diff of any length. Each entry's Item is its [diff.Row]. If named, each file has a heading.
func Diff(files []*diff.File, named bool) Content {
	return func(width int) (entries []*Entry) {
		for _, row := range diff.Rows(files, width, named) {
			entries = append(entries, &Entry{Draw: row.Draw, Item: row})
		}
		return entries
	}
}

// Join puts contents one below the other.
func Join(parts ...Content) Content {
	return func(width int) (entries []*Entry) {
		for _, part := range parts {
			entries = append(entries, part(width)...)
		}
		return entries
	}
}

// Page is content that scrolls, and starts at its top.
type Page struct {
	List
	content Content
	laidOut int
}

// Set changes what it shows, and keeps its place.
func (p *Page) Set(content Content) { p.content, p.laidOut, p.Still = content, 0, true }

// Fit lays it out for a width, and returns how many of most rows it needs.
func (p *Page) Fit(width, most int) int {
	if p.laidOut != width {
		p.laidOut, p.Entries = width, p.content(width-2)
	}
	height := p.Height(width, most)
	p.Resize(width, height)
	return height
}

// View returns at most most lines.
func (p *Page) View(width, most int) []string { return p.List.View(width, p.Fit(width, most), false) }

// below counts the lines under the view. An entry that has not been drawn counts as one.
func (p *Page) below() int {
	end := p.move(p.top, p.height)
	if end.entry >= len(p.Entries) {
		return 0
	}
	return p.size(end.entry) - end.line + len(p.Entries) - end.entry - 1
}

// Overflows reports whether some of it is out of view.
func (p *Page) Overflows() bool { return p.top != place{} || p.below() > 0 }

// Unseen says how much lies beyond the view.
func (p *Page) Unseen() string {
	if below := p.below(); below > 0 {
		return (theme.Strong + theme.Warning).On("↓ " + words.Count(below, "%d more line", "%d more lines") + ": " + keys.PageDown.Key())
	}
	if above := p.top.entry + p.top.line; above > 0 {
		return theme.Muted.On("↑ " + words.Count(above, "%d line", "%d lines"))
	}
	return ""
}
