package plan

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// detail is how much of a step is shown.
type detail int

// An uncut step has all of its words and its check, and a whole one also what its verdict and cost rest on.
const (
	brief detail = iota
	uncut
	whole
)

// fit is how the steps are laid out in some room. The zero value has yet to be worked out.
type fit struct {
	width, height int
	// open and over are for the steps that are still to be done, and for the others.
	open, over detail
}

// Fit shows as much of the steps as there is room for, the open ones first.
func (p *Pane) Fit(width, height int) {
	height -= len(p.workers[0])
	if p.fit.width == width && p.fit.height == height {
		return
	}
	fits := func(open, over detail, spaced bool) bool {
		p.fit = fit{width, height, open, over}
		for i, e := range p.List.Entries {
			e.Spaced = spaced && i > 0
			e.Redraw()
		}
		return p.List.Height(width, height+1) <= height
	}
	_ = fits(uncut, uncut, true) || fits(uncut, brief, true) || fits(uncut, brief, false) || fits(brief, brief, false)
}

func (p *Pane) detailOf(i int) detail {
	switch {
	case p.focused && i == p.List.Selected:
		return whole
	case p.steps[i].Open():
		return p.fit.open
	case p.steps[i].Unplanned: // the chat has its words
		return brief
	}
	return p.fit.over
}

// HasPlan reports whether there is more to show than a prompt's one step.
func (p *Pane) HasPlan() bool {
	return len(p.workers[0]) > 0 || slices.ContainsFunc(p.steps, func(s todo.Step) bool { return !s.Unplanned })
}

// earlierLines fills spare rows with the steps of earlier plans, the latest first.
func (p *Pane) earlierLines(width, spare int) []string {
	lines := []string{"", theme.Muted.On(text.Fit(" "+words.Say("Earlier"), width))}
	if len(p.earlier) == 0 || spare <= len(lines) {
		return nil
	}
	for _, s := range slices.Backward(p.earlier[max(0, len(p.earlier)-spare+len(lines)):]) {
		mark, _, style := report.Look(s)
		row := style.On(fmt.Sprintf(" %-*s", indent, mark)) + theme.Muted.On(text.Line(s.Content))
		lines = append(lines, text.Spread(row, theme.Muted.On(fmt.Sprint("#", s.ID)), width-1))
	}
	return lines
}
