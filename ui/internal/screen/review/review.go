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

// linesAround are kept in view beside what a key goes to.
const linesAround = 3

// Changes is what a section shows.
type Changes struct {
	Patch    string
	Decoders diff.Decoders
	// Message and Warning are shown above the diff.
	Message, Warning string
}

// Section is one page of a review.
type Section struct {
	// Name is short, since all the names stand in one row.
	Name string
	// Step is the one that it is about, if any. Its mark then stands before the name.
	Step int
	// Load runs on another goroutine, whenever the section is turned to.
	Load func(context.Context) (Changes, error)
	// TakeBack, if set, takes a hunk out of its file, and calls done with the way to put it back.
	TakeBack func(path string, hunk *diff.Hunk, done func(Undo))
	// Accept, if set, accepts the changed tests that the section shows.
	Accept func() error
	// Opinion, if set, asks a second model, and Lines finds those that the check does not hold.
	Opinion, Lines Inquire
}

// Undo puts a hunk back, and calls done if it could.
type Undo func(done func())

// Dialog is a review.
type Dialog struct {
	dialog.Base
	// Send gives the comments to the model. Keep gets those that are left when the dialog closes.
	// Without them there are no comments.
	Send, Keep func(message string, comments []Comment)
	// Keys come before its own.
	Keys []keys.Binding
	// Next says what the key for the next section goes to.
	Next string

	host      screen.Host
	title     string
	sections  []Section
	current   int
	readSteps func() []todo.Step
	steps     map[int]todo.Step

	// loads counts the readings of a section, of which only the last is shown.
	loads   int
	changes Changes
	files   []*diff.File
	page    widget.Page
	// placed is set once the section has been loaded, and the selection put on its first note or change.
	loaded, placed bool
	notes          []*note
	remarks        map[topic][]string
	// latest is what was last found out.
	latest  topic
	inquiry *inquiry
	undo    []Undo
	// doomed is the hunk that the next key takes back, if it is that key again.
	doomed *diff.Hunk
	hints  keys.Hints
	size   [2]int
}

// New returns a review that shows section first, once that has loaded.
func New(host screen.Host, title string, sections []Section, first int) *Dialog {
	d := &Dialog{host: host, Next: words.Say("next step"), remarks: map[topic][]string{}}
	d.Show(title, sections, first)
	return d
}

// Show replaces the sections, of which there must be one at least. It is for a review with no comments.
func (d *Dialog) Show(title string, sections []Section, first int) {
	d.title, d.sections = title, sections
	d.TurnTo(min(first, len(sections)-1))
}

// Current returns the index of the section that is shown.
func (d *Dialog) Current() int { return d.current }

// Refresh shows the verdicts and the notes as they now are.
func (d *Dialog) Refresh() {
	if d.readSteps != nil {
		d.steps = map[int]todo.Step{}
		for _, step := range d.readSteps() {
			d.steps[step.ID] = step
		}
	}
	if d.loaded {
		d.page.Set(d.content)
	}
}

// FollowSteps has the sections that are about steps show them as steps returns them.
func (d *Dialog) FollowSteps(steps func() []todo.Step) {
	d.readSteps = steps
	d.Refresh()
}

// TurnTo shows a section, if there is such a one.
func (d *Dialog) TurnTo(section int) {
	if section < 0 || section >= len(d.sections) {
		return
	}
	d.current, d.changes, d.files, d.page = section, Changes{}, nil, widget.Page{}
	d.loaded, d.placed = false, false
	d.page.Set(widget.Text(theme.Muted, words.Say("Reading the changes…")))
	d.load()
}

func (d *Dialog) load() {
	d.loads++
	loads, load := d.loads, d.sections[d.current].Load
	d.host.Background(func(ctx context.Context) func() {
		changes, err := load(ctx)
		files := diff.ParseWith(changes.Patch, changes.Decoders)
		return func() {
			if loads != d.loads {
				return
			}
			if err != nil {
				changes.Warning = words.Error(err)
			}
			d.changes, d.files, d.loaded = changes, files, true
			d.Refresh()
		}
	})
}

func (d *Dialog) content(width int) []*widget.Entry {
	var parts []widget.Content
	if step := d.steps[d.sections[d.current].Step]; step.ID != 0 {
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
	if remarks := slices.Concat(d.remarks[topic{d.current, false}], d.remarks[topic{d.current, true}]); len(remarks) > 0 {
		parts = append(parts, widget.Text(theme.Accent, text.Prose(strings.Join(remarks, "\n"))), widget.Blank())
	}
	if len(d.files) > 1 {
		parts = append(parts, d.fileList, widget.Blank())
	}
	return append(widget.Join(parts...)(width), withNotes(diff.Rows(d.files, width, true), d.notesHere())...)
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

// seek selects the nearest entry in direction that is wanted, and brings it near the top.
func (d *Dialog) seek(direction int, wanted func(i int) bool) {
	for i := d.page.Selected + direction; i >= 0 && i < len(d.page.Entries); i += direction {
		if wanted(i) {
			d.page.ScrollTo(i - linesAround)
			d.page.Select(i)
			return
		}
	}
}

// selectFirst scrolls only to what was last found, so that otherwise what stands above the diff is read first.
func (d *Dialog) selectFirst() {
	isLatest := func(e *widget.Entry) bool {
		n, _ := e.Item.(*note)
		return n != nil && d.latest == topic{n.section, n.unheld}
	}
	if i := slices.IndexFunc(d.page.Entries, isLatest); i >= 0 {
		d.page.ScrollTo(0)
		d.page.Select(min(i+linesAround, len(d.page.Entries)))
		d.page.Select(i)
		return
	}
	d.page.Selected = slices.IndexFunc(d.page.Entries, func(e *widget.Entry) bool {
		row, _ := e.Item.(*diff.Row)
		return row != nil && row.Changed()
	})
	d.page.SelectInView()
}

func isNote(e *widget.Entry) bool {
	_, is := e.Item.(*note)
	return is
}

// startsChange counts a note as one too.
func (d *Dialog) startsChange(i int) bool {
	changed := func(i int) bool { return d.row(i) != nil && d.row(i).Changed() }
	before := i - 1
	for before > 0 && isNote(d.page.Entries[before]) {
		before--
	}
	return isNote(d.page.Entries[i]) || changed(i) && !changed(before)
}

func (d *Dialog) startsFile(i int) bool { return d.row(i) != nil && d.row(i).Hunk == nil }

func (d *Dialog) bindings() []keys.Binding {
	section := d.sections[d.current]
	all := slices.Clone(d.Keys)
	if section.Accept != nil {
		all = append(all, keys.AcceptTests.As(words.Say("accept"), d.accept))
	}
	if len(d.undo) > 0 {
		all = append(all, keys.Undo.As(words.Say("undo"), d.putBack))
	}
	if d.hasMarks() {
		all = append(all, keys.TestLines.As(words.Say("ask for tests"), d.askForTests))
	}
	if count := len(d.comments()); count > 0 {
		all = append(all, keys.SendComments.As(words.Count(count, "send %d comment", "send %d comments"), d.send))
	}
	if selected := d.selectedNote(); selected != nil {
		all = append(all, keys.DeleteComment.As(words.Say("delete"), func() { d.removeNotes(func(n *note) bool { return n == selected }) }))
	}
	if len(d.sections) > 1 {
		all = append(all, keys.Later.As(d.Next, func() { d.TurnTo(d.current + 1) }), keys.Earlier.Does(func() { d.TurnTo(d.current - 1) }))
	}
	if d.Send != nil {
		all = append(all, keys.Comment.As(words.Say("comment"), d.comment), keys.Confirm.Does(d.comment))
	}
	if section.Opinion != nil {
		all = append(all, keys.SecondOpinion.As(words.Say("second opinion"), func() { d.inquire(section.Opinion, false) }))
	}
	if section.Lines != nil {
		all = append(all, keys.TryLines.As(words.Say("try lines"), func() { d.inquire(section.Lines, true) }))
	}
	if section.TakeBack != nil {
		all = append(all, keys.TakeBack.As(words.Say("take back"), d.takeBack))
	}
	return append(all,
		keys.NextHunk.As(words.Say("next change"), func() { d.seek(1, d.startsChange) }),
		keys.Back.As(words.Say("close"), nil),
		keys.NextFile.As(words.Say("next file"), func() { d.seek(1, d.startsFile) }),
		keys.Copy.As(words.Say("copy"), func() { d.host.Copy(d.changes.Patch) }),
		keys.PreviousFile.Does(func() { d.seek(-1, d.startsFile) }),
		keys.PreviousHunk.Does(func() { d.seek(-1, d.startsChange) }),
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
		d.stopInquiry()
		d.Dismiss()
	} else {
		d.TurnTo(min(d.current+1, len(d.sections)-1))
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
			d.reload()
		})
	}
}

func (d *Dialog) putBack() {
	last := len(d.undo) - 1
	undo := d.undo[last]
	d.undo = d.undo[:last]
	undo(d.reload)
}

// reload is for when the files have changed, so that what was being found out no longer holds.
func (d *Dialog) reload() {
	d.stopInquiry()
	d.forgetMarks()
	d.load()
}

// Scroll moves the page, and keeps the selection on it.
func (d *Dialog) Scroll(lines int) {
	d.page.Scroll(lines)
	d.page.SelectInView()
}

// View takes all the room that there is.
func (d *Dialog) View(width, most int) (view widget.Frame) {
	d.page.Fit(width, most-2)
	if !d.placed && d.loaded {
		d.placed = true
		d.selectFirst()
	}
	if size := [2]int{width, most}; size != d.size { // the keys act on the selection, so it stays in view
		d.size = size
		d.page.Select(d.page.Selected)
	}
	d.page.Selected = min(d.page.Selected, len(d.page.Entries)-1)
	lines := d.page.List.View(width, most-2, true)
	view.Add(widget.Heading(d.heading(width), d.page.Unseen(), width))
	view.Add(widget.Fill(lines, most-2)...)
	view.Add(d.footer(width))
	return view
}

func (d *Dialog) footer(width int) string {
	if d.inquiry != nil {
		return widget.Heading(theme.Accent.On(text.Line(d.inquiry.progress)), d.hints.View(width, keys.Back.As(words.Say("stop"), nil)), width)
	}
	return widget.Rule(d.hints.View(width-4, d.bindings()...), "", width)
}

// heading names the sections if there is room, and else counts them.
func (d *Dialog) heading(width int) string {
	title := widget.Title(d.title)
	if len(d.sections) == 1 {
		return title
	}
	names := make([]string, len(d.sections))
	for i, section := range d.sections {
		name := section.Name
		if step := d.steps[section.Step]; step.ID != 0 {
			mark, _, _ := report.Look(step)
			name = mark + " " + name
		}
		names[i] = theme.Muted.On(" " + name + " ")
		if i == d.current {
			names[i] = theme.Selected.On("[" + name + "]")
		}
	}
	const roomForRemark = 32
	if all := title + " " + strings.Join(names, ""); text.Width(all) <= width-roomForRemark {
		return all
	}
	return fmt.Sprintf("%s %s %d/%d", title, names[d.current], d.current+1, len(d.sections))
}
