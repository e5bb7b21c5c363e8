package review

import (
	"context"
	"slices"

	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Finding is what has been found about some lines.
type Finding struct {
	Path string
	// Line is the first, and Texts has each of them if they are known. Later steps may have moved them.
	Line  int
	Texts []string
	Text  string
}

// Findings is the result of an [Inquire].
type Findings struct {
	All []Finding
	// By names the model that they come from, if any.
	By string
	// Remarks sum them up, and say what was not looked at.
	Remarks []string
}

// Inquire looks into a section on another goroutine, and may tell progress how far it has got.
type Inquire func(ctx context.Context, progress func(string)) (Findings, error)

// inquiry is one that is going on.
type inquiry struct {
	progress string
	stop     func()
}

// topic is a kind of finding in a section.
type topic struct {
	section int
	unheld  bool
}

// inquire adds what it finds as comments or, if unheld is set, as marks. They replace those of the last time.
func (d *Dialog) inquire(run Inquire, unheld bool) {
	if d.inquiry != nil {
		return
	}
	job, about, load := &inquiry{}, topic{d.current, unheld}, d.sections[d.current].Load
	d.inquiry = job
	job.stop = d.host.Task(func(ctx context.Context) func() {
		found, err := run(ctx, func(progress string) { d.host.Post(func() { job.progress = progress }) })
		changes, _ := load(ctx) // with no diff, what was found stands above it
		files := diff.ParseWith(changes.Patch, changes.Decoders)
		return func() {
			if d.inquiry != job {
				return
			}
			d.inquiry = nil
			if err != nil {
				d.remarks[about] = []string{words.Error(err)}
				d.Refresh()
				d.page.ScrollTo(0)
				return
			}
			d.add(found, about, files)
		}
	})
}

func (d *Dialog) stopInquiry() {
	if d.inquiry != nil {
		d.inquiry.stop()
		d.inquiry = nil
	}
}

func (d *Dialog) add(found Findings, about topic, files []*diff.File) {
	d.forget(about)
	d.remarks[about], d.latest = found.Remarks, about
	for _, f := range found.All {
		n := &note{section: about.section, path: f.Path, line: diff.Line{New: f.Line}, text: f.Text, by: found.By, unheld: about.unheld}
		if lines := diff.Find(files, f.Path, f.Line, f.Texts); len(lines) > 0 {
			n.line = lines[0]
			if about.unheld {
				n.lines = lines
			}
		}
		d.notes = append(d.notes, n)
	}
	if about.section == d.current {
		d.placed = false
	}
	d.Refresh()
	if len(found.Remarks) > 0 {
		d.host.Flash(found.Remarks[0])
	}
}

// forget drops what was found, except for the comments that the user has made their own.
func (d *Dialog) forget(about topic) {
	delete(d.remarks, about)
	d.removeNotes(func(n *note) bool {
		return n.section == about.section && n.unheld == about.unheld && (n.unheld || n.by != "")
	})
}

// forgetMarks is for when the files have changed.
func (d *Dialog) forgetMarks() {
	for section := range d.sections {
		d.forget(topic{section, true})
	}
}

func (d *Dialog) hasMarks() bool {
	return slices.ContainsFunc(d.notes, func(n *note) bool { return n.unheld })
}

// askForTests makes a comment of each mark, and sends them with the others.
func (d *Dialog) askForTests() {
	for _, n := range d.notes {
		if n.unheld {
			n.unheld = false
			n.text += "\n" + words.Say("Add a test that holds this, or take it out if the request does not need it.")
		}
	}
	d.send()
}
