// Package review is the dialog for reading changes: step by step, with comments for the model, and
// a key that takes a change back.
package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/screen"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Changes is what a section shows.
type Changes struct {
	Patch string
	// Step is the step as it now stands, if the section is about one.
	Step todo.Step
	// Message and Warning are shown above the diff.
	Message, Warning string
}

// Section is one page of a review.
type Section struct {
	// Name is short, since all the names stand in one row.
	Name string
	// Load runs on another goroutine, whenever the section is turned to.
	Load func(context.Context) (Changes, error)
	// TakeBack, if set, takes a hunk out of its file, and calls done with the way to put it back.
	TakeBack func(path string, hunk *diff.Hunk, done func(Undo))
	// Accept, if set, accepts the changed tests that the section shows.
	Accept func() error
}

// Undo puts a hunk back, and calls done if it could.
type Undo func(done func())

// Dialog is a review.
type Dialog struct {
	dialog.Base
	// Send gives the comments to the model. Keep gets those that are left when the dialog closes.
	// Without them there are no comments.
	Send, Keep func(comments string)
	// Keys come before its own.
	Keys []keys.Binding

	host     screen.Host
	title    string
	sections []Section
	current  int

	changes Changes
	files   []*diff.File
	page    widget.Page
	// placed is set once the selection has been put on the first change.
	placed   bool
	comments []comment
	undo     []Undo
	// doomed is the hunk that the next key takes back, if it is that key again.
	doomed *diff.Hunk
	hints  keys.Hints
}

// New returns a review that shows section first, once that has loaded.
func New(host screen.Host, title string, sections []Section, first int) *Dialog {
	d := &Dialog{host: host, title: title, sections: sections}
	d.turnTo(first)
	return d
}

func (d *Dialog) turnTo(section int) {
	if section < 0 || section >= len(d.sections) {
		return
	}
	d.current, d.changes, d.files, d.page = section, Changes{}, nil, widget.Page{}
	d.placed = false
	d.page.Set(widget.Text(theme.Muted, words.Say("Reading the changes…")))
	d.load()
}

func (d *Dialog) load() {
	section := d.current
	load := d.sections[section].Load
	d.host.Background(func(ctx context.Context) func() {
		changes, err := load(ctx)
		files := diff.Parse(changes.Patch)
		return func() {
			if section != d.current {
				return
			}
			if err != nil {
				changes.Warning = words.Message(err.Error())
			}
			d.changes, d.files = changes, files
			d.page.Set(d.content)
		}
	})
}

func (d *Dialog) content(width int) []*widget.Entry {
	var parts []widget.Content
	if step := d.changes.Step; step.ID != 0 {
		parts = append(parts, widget.Drawn(func(width int) []string { return append(report.Step(step, width), "") }))
	}
	if d.changes.Message != "" {
		subject, rest, _ := strings.Cut(text.Prose(d.changes.Message), "\n")
		parts = append(parts, widget.Text(theme.Strong, subject), widget.Text(theme.Muted, rest))
	}
	if d.changes.Warning != "" {
		parts = append(parts, widget.Text(theme.Warning, text.Prose(d.changes.Warning)), widget.Blank())
	} else if len(d.files) == 0 {
		parts = append(parts, widget.Text(theme.Muted, words.Say("No file was changed.")))
	}
	if len(d.files) > 1 {
		parts = append(parts, d.fileList, widget.Blank())
	}
	entries := widget.Join(parts...)(width)
	for i, row := range diff.Rows(d.files, width, true) {
		entries = append(entries, &widget.Entry{Item: row, Spaced: i > 0 && row.Hunk == nil, Draw: func(width int) []string {
			return append(row.Draw(width), d.drawComments(row, width)...)
		}})
	}
	return entries
}

func (d *Dialog) fileList(int) (entries []*widget.Entry) {
	for _, file := range d.files {
		entries = append(entries, &widget.Entry{Item: file, Draw: func(width int) []string { return []string{file.Label(text.Plain, width)} }})
	}
	return entries
}

// row returns the row of the diff at index i, or nil.
func (d *Dialog) row(i int) *diff.Row {
	if i < 0 || i >= len(d.page.Entries) {
		return nil
	}
	row, _ := d.page.Entries[i].Item.(*diff.Row)
	return row
}

// seek selects the nearest row in direction that is wanted, and brings it near the top.
func (d *Dialog) seek(direction int, wanted func(row, before *diff.Row) bool) {
	const linesAbove = 3
	for i := d.page.Selected + direction; i >= 0 && i < len(d.page.Entries); i += direction {
		if row := d.row(i); row != nil && wanted(row, d.row(i-1)) {
			d.page.ScrollTo(i - linesAbove)
			d.page.Select(i)
			return
		}
	}
}

// selectFirstChange does not scroll, so that what stands above the diff is read first.
func (d *Dialog) selectFirstChange() {
	d.page.Selected = slices.IndexFunc(d.page.Entries, func(e *widget.Entry) bool {
		row, _ := e.Item.(*diff.Row)
		return row != nil && row.Changed()
	})
	d.page.SelectInView()
}

func startsChange(row, before *diff.Row) bool {
	return row.Changed() && (before == nil || !before.Changed())
}

func startsFile(row, _ *diff.Row) bool { return row.Hunk == nil }

func (d *Dialog) bindings() []keys.Binding {
	section := d.sections[d.current]
	all := slices.Clone(d.Keys)
	if section.Accept != nil {
		all = append(all, keys.AcceptTests.As(words.Say("accept"), d.accept))
	}
	if len(d.comments) > 0 {
		all = append(all, keys.SendComments.As(words.Count(len(d.comments), "send %d comment", "send %d comments"), d.send))
	}
	if len(d.sections) > 1 {
		all = append(all, keys.Later.As(words.Say("next step"), func() { d.turnTo(d.current + 1) }), keys.Earlier.Does(func() { d.turnTo(d.current - 1) }))
	}
	all = append(all, keys.NextHunk.As(words.Say("next change"), func() { d.seek(1, startsChange) }))
	if d.Send != nil {
		all = append(all, keys.Comment.As(words.Say("comment"), d.comment), keys.Confirm.Does(d.comment))
	}
	if section.TakeBack != nil {
		all = append(all, keys.TakeBack.As(words.Say("take back"), d.takeBack))
	}
	if len(d.undo) > 0 {
		all = append(all, keys.Undo.As(words.Say("undo"), d.putBack))
	}
	return append(all,
		keys.Back.As(words.Say("close"), nil),
		keys.NextFile.As(words.Say("next file"), func() { d.seek(1, startsFile) }),
		keys.Copy.As(words.Say("copy"), func() { d.host.Copy(d.changes.Patch) }),
		keys.PreviousFile.Does(func() { d.seek(-1, startsFile) }),
		keys.PreviousHunk.Does(func() { d.seek(-1, startsChange) }),
		keys.Down.Does(func() { d.page.Select(d.page.Selected + 1) }),
		keys.Up.Does(func() { d.page.Select(d.page.Selected - 1) }),
		keys.First.Does(func() { d.page.Select(0) }),
		keys.Last.Does(func() { d.page.Select(len(d.page.Entries)) }),
		keys.Close.Does(d.Dismiss))
}

// Press does one of its keys.
func (d *Dialog) Press(msg tea.KeyMsg) {
	if !keys.TakeBack.Matches(msg) {
		d.doomed = nil
	}
	keys.Run(msg, d.bindings()...)
}

func (d *Dialog) accept() {
	if !d.host.OK(d.sections[d.current].Accept()) {
		return
	}
	d.sections[d.current].Accept = nil
	d.host.Flash(words.Say("The changed tests are accepted."))
	if len(d.sections) == 1 {
		d.Dismiss()
	} else {
		d.turnTo(min(d.current+1, len(d.sections)-1))
	}
}

// takeBack asks for its key twice, and says first how much it will take.
func (d *Dialog) takeBack() {
	row := d.row(d.page.Selected)
	switch {
	case row == nil || row.Line() == nil:
		d.host.Flash(words.Say("Move to a line of the diff first: %s goes to the next change.", keys.NextHunk.Key()))
	case d.doomed != row.Hunk:
		d.doomed = row.Hunk
		first, last := row.Hunk.Span()
		d.host.Flash(words.Say("Press %s again to take back the changes in lines %d-%d of %s.", keys.TakeBack.Key(), first, last, row.File.Path))
	default:
		d.doomed = nil
		d.sections[d.current].TakeBack(row.File.Path, row.Hunk, func(undo Undo) {
			d.undo = append(d.undo, undo)
			d.host.Flash(words.Say("Taken back. %s undoes that.", keys.Undo.Key()))
			d.load()
		})
	}
}

func (d *Dialog) putBack() {
	last := len(d.undo) - 1
	undo := d.undo[last]
	d.undo = d.undo[:last]
	undo(d.load)
}

// Scroll moves the page, and keeps the selection on it.
func (d *Dialog) Scroll(lines int) {
	d.page.Scroll(lines)
	d.page.SelectInView()
}

// View takes all the room that there is.
func (d *Dialog) View(width, most int) (view widget.Frame) {
	d.page.Fit(width, most-2)
	if !d.placed && d.files != nil {
		d.placed = true
		d.selectFirstChange()
	}
	lines := d.page.List.View(width, most-2, true)
	view.Add(widget.Heading(d.heading(width), d.page.Unseen(), width))
	view.Add(widget.Fill(lines, most-2)...)
	view.Add(widget.Rule(d.hints.View(width-4, d.bindings()...), "", width))
	return view
}

// heading names the sections if there is room, and else counts them.
func (d *Dialog) heading(width int) string {
	title := widget.Title(d.title)
	if len(d.sections) == 1 {
		return title
	}
	names := make([]string, len(d.sections))
	for i, section := range d.sections {
		names[i] = theme.Muted.On(" " + section.Name + " ")
		if i == d.current {
			names[i] = theme.Selected.On("[" + section.Name + "]")
		}
	}
	const roomForRemark = 32
	if all := title + " " + strings.Join(names, ""); text.Width(all) <= width-roomForRemark {
		return all
	}
	return fmt.Sprintf("%s %s %d/%d", title, names[d.current], d.current+1, len(d.sections))
}
