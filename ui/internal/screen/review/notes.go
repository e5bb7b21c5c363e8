package review

import (
	"slices"

	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// note stands under a line of a section: a comment, or what was found by trying that line.
// If the diff does not show the line, it stands above the diff.
type note struct {
	section int
	path    string
	// line has only its number, if no diff showed it.
	line diff.Line
	text string
	// by names the model that wrote a comment, until the user changes it.
	by string
	// unheld is set on what is no comment, and lines are those that it marks.
	unheld bool
	lines  []diff.Line
}

func (n *note) isOn(row *diff.Row) bool { return n.path == row.File.Path && row.Shows(n.line) }

func (n *note) marks(row *diff.Row) bool {
	return n.path == row.File.Path && slices.ContainsFunc(n.lines, row.Shows)
}

// entry shows the note after a heading, which may be empty.
func (n *note) entry(heading string) *widget.Entry {
	return &widget.Entry{Item: n, Draw: func(width int) []string {
		style := theme.Note
		if n.unheld {
			style = theme.Warning
		}
		lead := ""
		for _, part := range []string{heading, n.by} {
			if part != "" {
				lead += text.Line(part) + " · "
			}
		}
		bar := style.On("  ┃ ")
		return text.Hang(bar, bar, text.Wrap(width-4, text.Span{Text: lead, Style: theme.Muted}, text.Span{Text: text.Squeeze(text.Prose(n.text)), Style: style}))
	}}
}

// withNotes returns the entries of the rows, each with its notes under it. Those that are on no row come first.
func withNotes(rows []*diff.Row, notes []*note) []*widget.Entry {
	hasMargin := slices.ContainsFunc(notes, func(n *note) bool { return len(n.lines) > 0 })
	var entries, loose []*widget.Entry
	placed := map[*note]bool{}
	for i, row := range rows {
		entry := &widget.Entry{Item: row, Spaced: i > 0 && row.Hunk == nil, Draw: row.Draw}
		if hasMargin {
			entry.Draw = func(width int) []string { return drawMarked(row, notes, width) }
		}
		entries = append(entries, entry)
		for _, n := range notes {
			if !placed[n] && n.isOn(row) {
				placed[n] = true
				entries = append(entries, n.entry(""))
			}
		}
	}
	for _, n := range notes {
		if !placed[n] {
			loose = append(loose, n.entry(n.place()))
		}
	}
	if len(loose) > 0 {
		loose = append(loose, widget.Blank()(0)...)
	}
	return append(loose, entries...)
}

func drawMarked(row *diff.Row, notes []*note, width int) []string {
	margin := "  "
	if slices.ContainsFunc(notes, func(n *note) bool { return n.marks(row) }) {
		margin = (theme.Strong + theme.Warning).On("! ")
	}
	return text.Hang(margin, margin, row.Draw(width-2))
}

// notesHere returns those of the section that is shown.
func (d *Dialog) notesHere() []*note {
	return slices.DeleteFunc(slices.Clone(d.notes), func(n *note) bool { return n.section != d.current })
}

// selectedNote returns the note that the selection is on, or nil.
func (d *Dialog) selectedNote() *note {
	if entry := d.page.Current(); entry != nil {
		n, _ := entry.Item.(*note)
		return n
	}
	return nil
}

func (d *Dialog) removeNotes(unwanted func(*note) bool) {
	d.notes = slices.DeleteFunc(d.notes, unwanted)
	d.Refresh()
}
