package chat

import (
	"path"
	"strings"

	"github.com/cairn/cairn/ui/internal/view/theme"

	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// edits is a run of edits of one file, which share a heading.
type edits struct{ run }

func (p *Pane) addEdit(c *calls.Call) {
	if p.edits == nil || !p.hasRoomIn(&p.edits.run) || path.Clean(p.edits.calls[0].About.Path) != path.Clean(c.About.Path) {
		p.edits = &edits{}
		p.edits.entry = p.add("", p.edits.draw)
	}
	p.EndReply()
	p.edits.add(c)
}

// draw gives an edit that failed lines of its own.
func (e *edits) draw(width int) []string {
	var files []*diff.File
	var failures []string
	var heading *calls.Call
	var total snapshot.File
	for _, c := range e.calls {
		if c.Failed() {
			failures = append(failures, drawCall(c, width)...)
			continue
		}
		if heading == nil || heading.Result != nil {
			heading = c
		}
		for _, file := range diff.Parse(c.Patch()) {
			files = append(files, file)
			total.Added, total.Removed = total.Added+file.Added, total.Removed+file.Removed
		}
	}
	if heading == nil {
		return failures
	}
	title := headline(heading)
	if len(files) > 0 {
		title = heading.Mark(theme.Warning.On("✎")) + " " + theme.Strong.On(text.Line(files[0].Path)) + " " + report.Stat(total)
	}
	lines := append([]string{text.Fit(title, width)}, text.Hang("  ", "  ", drawPatch(files, width-2, diffLines*min(len(files), 2)))...)
	return append(lines, failures...)
}

// mostInRun bounds the work of drawing one run of calls.
const mostInRun = 50

// run is calls that follow each other, and share an entry. That opens at the last of them.
type run struct {
	entry *widget.Entry
	calls []*calls.Call
}

func (p *Pane) hasRoomIn(r *run) bool { return p.endsWith(r.entry) && len(r.calls) < mostInRun }

func (r *run) add(c *calls.Call) {
	r.calls = append(r.calls, c)
	r.entry.Item, r.entry.Source = c, r.source
	r.entry.Redraw()
	c.ShowIn(r.entry)
}

func (r *run) source() string {
	var all []string
	for _, c := range r.calls {
		all = append(all, c.Source())
	}
	return strings.Join(all, "\n\n")
}
