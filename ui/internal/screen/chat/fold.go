package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// mostFolded bounds the work of drawing one run of calls.
const mostFolded = 50

// folded is a run of calls that share a line: reads, searches, and checks that are run again.
type folded struct {
	entry *widget.Entry
	calls []*calls.Call
}

func (p *Pane) fold(c *calls.Call) {
	if p.folded == nil || !p.endsWith(p.folded.entry) || len(p.folded.calls) == mostFolded {
		p.folded = &folded{}
		p.folded.entry = p.addDeed(p.folded.draw)
		p.folded.entry.Source = p.folded.source
	}
	p.EndReply()
	f := p.folded
	f.calls = append(f.calls, c)
	f.entry.Item = c
	f.entry.Redraw()
	c.ShowIn(f.entry)
}

func (f *folded) source() string {
	var all []string
	for _, c := range f.calls {
		all = append(all, c.Source())
	}
	return strings.Join(all, "\n\n")
}

// draw names what it can in the width, and counts the rest. A call that failed has lines of its own.
func (f *folded) draw(width int) []string {
	var files, patterns, steps, failures []string
	mark := theme.Muted.On("•")
	for _, c := range f.calls {
		switch {
		case c.Failed():
			failures = append(failures, drawCall(c, width)...)
		case c.Again:
			steps = append(steps, fmt.Sprint("#", c.CheckOf))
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
	if len(steps) > 0 {
		named = append(named, words.Say("Checked again: %s", strings.Join(steps, " ")))
		counted = append(counted, words.Count(len(steps), "%d check run again", "%d checks run again"))
	}
	if len(named) == 0 {
		return failures
	}
	for i := len(named) - 1; i >= 0 && len(f.calls) > 1 && text.Width(strings.Join(named, " · ")) > width-2; i-- {
		named[i] = counted[i]
	}
	return append([]string{text.Fit(mark+" "+theme.Muted.On(strings.Join(named, " · ")), width)}, failures...)
}
