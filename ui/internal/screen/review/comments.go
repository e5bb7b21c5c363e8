package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Comment says which line a comment is on. Step is 0 if it was made on the changes of several.
type Comment struct {
	Step int
	Path string
	Line diff.Line
}

func heading() string { return words.Say("Comments from my review. Please address each.") }

// HasComments reports whether a prompt holds a review's comments.
func HasComments(prompt string) bool { return strings.Contains(prompt, heading()) }

func (d *Dialog) comments() []*note {
	return slices.DeleteFunc(slices.Clone(d.notes), func(n *note) bool { return n.unheld })
}

// comment writes, changes or removes the comment at the selection. In the list of files it goes to the file.
func (d *Dialog) comment() {
	entry := d.page.Current()
	if entry == nil {
		return
	}
	if file, listed := entry.Item.(*diff.File); listed {
		d.seek(1, func(i int) bool { return d.row(i) != nil && d.row(i).File == file })
		return
	}
	n := d.commentToEdit()
	if n == nil {
		d.host.Flash(words.Say("Move to a line of the diff first: %s goes to the next change.", keys.NextHunk.Key()))
		return
	}
	d.host.Open(dialog.NewField(words.Say("Comment on %s", n.place()), n.text, func(typed string) {
		if typed = strings.TrimSpace(typed); typed != n.text {
			n.text, n.by = typed, ""
		}
		if !slices.Contains(d.notes, n) {
			d.notes = append(d.notes, n)
		}
		d.removeNotes(func(n *note) bool { return n.text == "" })
	}))
}

// commentToEdit returns the selected comment, or the user's on the selected line, or else a new one there.
func (d *Dialog) commentToEdit() *note {
	if n := d.selectedNote(); n != nil && n.unheld {
		return &note{section: d.current, path: n.path, line: n.line}
	} else if n != nil {
		return n
	}
	row := d.row(d.page.Selected)
	if row == nil || row.Line() == nil || row.Line().Number() == 0 {
		return nil
	}
	for _, n := range d.notesHere() {
		if n.isOn(row) && n.by == "" && !n.unheld {
			return n
		}
	}
	return &note{section: d.current, path: row.File.Path, line: *row.Line()}
}

func (n *note) place() string {
	if n.line.Number() <= 0 {
		return n.path
	}
	return fmt.Sprintf("%s:%d", n.path, n.line.Number())
}

// message is the comments as the model reads them. Each quotes its line, whose number may since have changed.
func (d *Dialog) message() (message string, comments []Comment) {
	var b strings.Builder
	b.WriteString(heading())
	for _, n := range d.comments() {
		b.WriteString("\n\n" + n.place())
		if n.line.Kind == diff.Removed {
			b.WriteString(" (removed line)")
		}
		if quote := strings.TrimSpace(n.line.Text); quote != "" {
			b.WriteString("\n> " + quote)
		}
		b.WriteString("\n" + n.text)
		comments = append(comments, Comment{d.sections[n.section].Step, n.path, n.line})
	}
	return b.String(), comments
}

func (d *Dialog) send() {
	d.Close()
	d.Send(d.message())
}

// Dismiss stops what the review is waiting for, or else closes it, and loses no comment.
func (d *Dialog) Dismiss() {
	if d.inquiry != nil {
		d.stopInquiry()
		return
	}
	d.Close()
	if len(d.comments()) > 0 {
		d.Keep(d.message())
	}
}

// Close stops what the review is waiting for, too.
func (d *Dialog) Close() {
	d.stopInquiry()
	d.Base.Close()
}
