// Package plan is the sidebar: each step with its verdict and what it cost, and the keys that edit the plan.
package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/progress"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/screen"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Record is what the pane reads of a conversation.
type Record interface {
	Plan() todo.Plan
	Plans() [][]todo.Step
	Work(step int) record.Work
	Changes(ledger.Point) bool
	StepChange(step int) (files []snapshot.File, unrecorded bool)
}

// Pane is the plan of one conversation.
type Pane struct {
	List widget.List

	host   screen.Host
	record Record
	edit   func(change func(*todo.Plan) error) error

	steps, earlier   []todo.Step
	verdicts         verdicts
	focused, working bool
	fit              fit
	// changes has what to say of each step's files, which are counted in the background.
	changes map[int]string
	workers map[int][]parallel.Status
	undo    []func(*todo.Plan) error
	// shown is what the list was last scrolled for.
	shown         struct{ selected, height int }
	width, height int
}

// New returns the pane for a record. edit makes a change as the user.
func New(host screen.Host, r Record, edit func(change func(*todo.Plan) error) error) *Pane {
	p := &Pane{host: host, record: r, edit: edit, verdicts: verdicts{}, changes: map[int]string{}, workers: map[int][]parallel.Status{}}
	p.List.Still = true
	p.ReadEarlier()
	return p
}

// Steps returns the steps as they are shown.
func (p *Pane) Steps() []todo.Step { return p.steps }

// Selected returns the selected step. Its ID is 0 if there is none.
func (p *Pane) Selected() todo.Step {
	if p.List.Current() == nil {
		return todo.Step{}
	}
	return p.steps[p.List.Selected]
}

// Select selects the step at index i, or the nearest.
func (p *Pane) Select(i int) {
	p.List.Selected = max(0, min(i, len(p.steps)-1))
	p.shown.selected, p.fit = -1, fit{}
	p.List.Redraw()
}

// SetFocus says whether the pane has the keys. Its selected step is then shown in full.
func (p *Pane) SetFocus(focused bool) {
	p.focused = focused
	p.Select(p.List.Selected)
}

// Refresh reads the plan from the record, since an event may be older than the user's last edit.
func (p *Pane) Refresh() {
	was, before := p.Selected(), p.steps
	p.steps, p.List.Entries = slices.Clone(p.record.Plan().Steps), nil
	if !slices.EqualFunc(before, p.steps, func(a, b todo.Step) bool { return a.ID == b.ID }) {
		p.ReadEarlier()
	}
	for i, step := range p.steps {
		step = p.verdicts.steady(step, p.working)
		p.steps[i] = step
		p.List.Add(&widget.Entry{Source: func() string { return step.Content },
			Draw: func(width int) []string { return p.drawStep(step, width, p.detailOf(i)) }})
		if p.changes[step.ID] == "" {
			p.CountFiles(step.ID)
		}
	}
	if i := p.index(was.ID); i >= 0 {
		p.List.Selected = i
	}
	p.Select(p.List.Selected)
}

func (p *Pane) index(id int) int {
	return slices.IndexFunc(p.steps, func(s todo.Step) bool { return s.ID == id })
}

// CountFiles works out again what a step has changed.
func (p *Pane) CountFiles(step int) {
	if step == 0 || !p.record.Changes(ledger.Point{Step: step}) {
		return
	}
	p.host.Background(func(context.Context) func() {
		files, unrecorded := p.record.StepChange(step)
		return func() {
			switch {
			case len(files) > 0:
				p.changes[step] = report.Stat(files...)
			case unrecorded:
				p.changes[step] = theme.Warning.On(words.Say("unrecorded"))
			default:
				p.changes[step] = theme.Muted.On(words.Say("no change"))
			}
			p.List.Redraw()
		}
	})
}

// Progress shows how many steps are completed, in a pane of that width.
func (p *Pane) Progress(width int) string {
	const longestBar = 20
	done := 0
	for _, step := range p.steps {
		if step.Status == todo.Completed {
			done++
		}
	}
	cells := min(width-20, longestBar)
	if !p.HasPlan() || len(p.steps) == 0 || cells <= 0 {
		return ""
	}
	bar := progress.Model{Width: cells, Full: '■', Empty: '□'} // with no colours of its own
	cellsShown := bar.ViewAs(float64(done) / float64(len(p.steps)))
	full := strings.TrimRight(cellsShown, "□")
	return theme.Success.On(full) + theme.Muted.On(cellsShown[len(full):]) + fmt.Sprintf(" %d/%d", done, len(p.steps))
}

// ShowsChecks reports whether the last view had the whole check of each of these steps.
func (p *Pane) ShowsChecks(steps []todo.Step) bool {
	if p.List.Height(p.width, p.height+1) > p.height {
		return false
	}
	return !slices.ContainsFunc(steps, func(s todo.Step) bool {
		line := checkLine(s)
		return (!s.Open() || p.fit.open == brief) && (line != text.Line(line) || text.Width(line) > p.width-2-indent)
	})
}

// Height returns the rows that it would fill, up to most.
func (p *Pane) Height(width, most int) int {
	return min(len(p.workers[0])+p.List.Height(width, most), most)
}

// Hide says that the pane is not on the screen.
func (p *Pane) Hide() { p.height = 0 }

// View returns at most height rows. Without the keys, it shows the first step that is open.
func (p *Pane) View(width, height int) []string {
	attempts := p.attemptLines(width)
	if len(attempts) > 0 && (len(p.steps) == 0 || len(attempts) >= height) {
		return attempts[:min(len(attempts), height)]
	}
	lines := append(p.stepsView(width, height-len(attempts)), attempts...)
	return append(lines, p.earlierLines(width, height-len(lines))...)
}

func (p *Pane) stepsView(width, height int) []string {
	p.width, p.height = width, height
	if len(p.steps) == 0 {
		hint := words.Say("No plan yet.")
		if p.focused {
			hint = words.Say("No plan yet. %s adds a step.", keys.AddStep.Key())
		}
		return text.Hang(" ", " ", theme.Muted.Wrap(width-2, hint))
	}
	if i := slices.IndexFunc(p.steps, todo.Step.Open); !p.focused && p.shown.selected < 0 && i >= 0 {
		p.List.Selected = i
	}
	if p.shown.selected != p.List.Selected || p.shown.height != height {
		p.shown.selected, p.shown.height = p.List.Selected, height
		p.List.Resize(width, height)
		p.List.Select(p.List.Selected)
	}
	return p.List.View(width, height, p.focused)
}
