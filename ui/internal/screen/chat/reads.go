package chat

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// mostFolded bounds the work of drawing one run of reads.
const mostFolded = 50

// reads is a run of reads and searches, folded into one line.
type reads struct {
	entry *widget.Entry
	calls []*calls.Call
}

func (p *Pane) addRead(c *calls.Call) {
	if p.reads == nil || !p.endsWith(p.reads.entry) || len(p.reads.calls) == mostFolded {
		p.reads = &reads{}
		p.reads.entry = p.addDeed(p.reads.draw)
		p.reads.entry.Source = p.reads.source
	}
	p.EndReply()
	r := p.reads
	r.calls = append(r.calls, c)
	r.entry.Item = c
	r.entry.Redraw()
	c.ShowIn(r.entry)
}

func (r *reads) source() string {
	var all []string
	for _, c := range r.calls {
		all = append(all, c.Source())
	}
	return strings.Join(all, "\n\n")
}

// draw names what was read if that fits, and else counts it. A call that failed has lines of its own.
func (r *reads) draw(width int) []string {
	var files, patterns, failures []string
	mark := theme.Muted.On("◦")
	for _, c := range r.calls {
		switch {
		case c.Failed():
			failures = append(failures, drawCall(c, width)...)
		case c.Kind == calls.Search:
			patterns = append(patterns, text.Line(widget.Head(c.About.Pattern)))
		case !slices.Contains(files, c.Subject()):
			files = append(files, c.Subject())
		}
		if c.Result == nil {
			mark = c.Mark("")
		}
	}
	var named, counted []string
	if len(files) > 0 {
		named = append(named, words.Say("Read %s", strings.Join(files, ", ")))
		counted = append(counted, words.Count(len(files), "Read %d file", "Read %d files"))
	}
	if len(patterns) > 0 {
		named = append(named, words.Say("Searched for %s", strings.Join(patterns, ", ")))
		counted = append(counted, words.Count(len(patterns), "%d search", "%d searches"))
	}
	summary := strings.Join(named, " · ")
	if summary == "" {
		return failures
	}
	if text.Width(summary) > width-2 && len(files)+len(patterns) > 1 {
		summary = strings.Join(counted, " · ") + ": " + strings.Join(append(files, patterns...), ", ")
	}
	return append([]string{text.Fit(mark+" "+theme.Muted.On(summary), width)}, failures...)
}
