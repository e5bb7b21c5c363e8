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

// folded is a run of calls that share a line: reads, searches, and checks that are run again.
type folded struct{ run }

func (p *Pane) fold(c *calls.Call) {
	if p.folded == nil || !p.hasRoomIn(&p.folded.run) {
		p.folded = &folded{}
		p.folded.entry = p.addAside(p.folded.draw)
	}
	p.EndReply()
	p.folded.add(c)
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
			steps = slices.Compact(append(steps, fmt.Sprint("#", c.CheckOf)))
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
		named = append(named, words.Say("Read %s", words.List(files)))
		counted = append(counted, words.Count(len(files), "Read %d file", "Read %d files"))
	}
	if len(patterns) > 0 {
		named = append(named, words.Say("Searched for %s", words.List(patterns)))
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
