// Package toollog is the pane that has a line for each call.
package toollog

import (
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const deepestIndent = 3

// roomForBriefTimes is the least width at which a time under a second is worth its room.
const roomForBriefTimes = 36

// Pane is the tool log. The zero value is empty. Each entry's Item is its [calls.Call].
type Pane struct {
	all, narrowed widget.List
	step          int
	byStep        map[int][]*widget.Entry
}

// List returns the entries that are shown.
func (p *Pane) List() *widget.List {
	if p.step == 0 {
		return &p.all
	}
	p.narrowed.Entries = p.byStep[p.step]
	return &p.narrowed
}

// Narrow shows only the calls of one step, or with 0 all of them.
func (p *Pane) Narrow(step int) {
	if step != p.step {
		p.step, p.narrowed = step, widget.List{}
	}
}

// Add shows a call. One that another made goes under that one, since subagents work at the same time.
func (p *Pane) Add(c *calls.Call) {
	e := &widget.Entry{Draw: func(width int) []string { return draw(c, width) }, Source: c.Source, Item: c}
	c.ShowIn(e)
	if p.byStep == nil {
		p.byStep = map[int][]*widget.Entry{}
	}
	p.all.Entries = insert(p.all.Entries, c.Maker, e)
	p.byStep[c.Step] = insert(p.byStep[c.Step], c.Maker, e)
}

// insert puts e after the last of what maker has made.
func insert(entries []*widget.Entry, maker *calls.Call, e *widget.Entry) []*widget.Entry {
	for i := len(entries) - 1; i >= 0 && maker != nil; i-- {
		for c := entries[i].Item.(*calls.Call); c != nil; c = c.Maker {
			if c == maker {
				return slices.Insert(entries, i+1, e)
			}
		}
	}
	return append(entries, e)
}

func draw(c *calls.Call, width int) []string {
	depth := 0
	for maker := c.Maker; maker != nil && depth < deepestIndent; maker = maker.Maker {
		depth++
	}
	took := ""
	if c.Took() >= time.Second || c.Took() > 0 && width >= roomForBriefTimes {
		took = theme.Muted.On(text.Duration(c.Took()))
	}
	row := strings.Repeat("  ", depth) + c.Mark(theme.Success.On("✓")) + " " + theme.Strong.On(c.Tool()) + " " + c.Subject()
	return []string{text.Spread(row, took, width)}
}

// Title names the pane, and the step that it is narrowed to.
func (p *Pane) Title() string {
	if p.step != 0 {
		return words.Say("Tools · step %d", p.step)
	}
	return words.Say("Tools")
}

// View returns at most height rows.
func (p *Pane) View(width, height int, focused bool) []string {
	if lines := p.List().View(width, height, focused); len(lines) > 0 {
		return lines
	}
	return []string{theme.Muted.On(text.Fit(" "+words.Say("No calls yet."), width))}
}
