package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// comment is what the user has to say about a line.
type comment struct {
	section int
	path    string
	line    diff.Line
	text    string
}

func (d *Dialog) isOn(c comment, row *diff.Row) bool {
	return c.section == d.current && c.path == row.File.Path && row.Shows(c.line)
}

func (d *Dialog) drawComments(row *diff.Row, width int) (lines []string) {
	for _, c := range d.comments {
		if d.isOn(c, row) {
			bar := theme.Note.On("  ┃ ")
			lines = append(lines, text.Hang(bar, bar, theme.Note.Wrap(width-4, text.Prose(c.text)))...)
		}
	}
	return lines
}

// comment writes, changes or removes the comment on the selected line. In the list of files it goes to the file.
func (d *Dialog) comment() {
	entry := d.page.Current()
	if entry == nil {
		return
	}
	if file, listed := entry.Item.(*diff.File); listed {
		d.seek(1, func(row, _ *diff.Row) bool { return row.File == file })
		return
	}
	row := d.row(d.page.Selected)
	if row == nil || row.Line() == nil || row.Line().Number() == 0 {
		d.host.Flash(words.Say("Move to a line of the diff first: %s goes to the next change.", keys.NextHunk.Key()))
		return
	}
	here := func(c comment) bool { return d.isOn(c, row) }
	c := comment{section: d.current, path: row.File.Path, line: *row.Line()}
	if i := slices.IndexFunc(d.comments, here); i >= 0 {
		c = d.comments[i]
	}
	d.host.Open(dialog.NewField(words.Say("Comment on %s:%d", c.path, c.line.Number()), c.text, func(typed string) {
		d.comments = slices.DeleteFunc(d.comments, here)
		c.text = strings.TrimSpace(typed)
		if c.text != "" {
			d.comments = append(d.comments, c)
		}
		entry.Redraw()
	}))
}

// message is the comments as the model reads them. Each quotes its line, whose number may since have changed.
func (d *Dialog) message() string {
	var b strings.Builder
	b.WriteString("Comments from my review. Please address each.")
	for _, c := range d.comments {
		place := fmt.Sprintf("%s:%d", c.path, c.line.Number())
		if c.line.Kind == diff.Removed {
			place += " (removed line)"
		}
		fmt.Fprintf(&b, "\n\n%s\n> %s\n%s", place, strings.TrimSpace(c.line.Text), c.text)
	}
	return b.String()
}

func (d *Dialog) send() {
	d.Close()
	d.Send(d.message())
}

// Dismiss closes the review, and loses no comment.
func (d *Dialog) Dismiss() {
	d.Close()
	if len(d.comments) > 0 {
		d.Keep(d.message())
	}
}
