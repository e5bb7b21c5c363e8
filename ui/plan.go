package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/core/record"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// planPane is the sidebar: each step with its proof and what it cost.
type planPane struct {
	list  list
	steps []todo.Step
	// changes has what to say of each step's files, which are counted in the background.
	changes map[int]string
	undo    []func(*todo.Plan) error
	// shown is the step that was last scrolled into view.
	shown int
}

func (p *planPane) selected() (todo.Step, bool) {
	if p.list.current() == nil {
		return todo.Step{}, false
	}
	return p.steps[p.list.selected], true
}

// refreshPlan reads the plan from the thread, since an event may be older than the user's last edit.
func (m *model) refreshPlan() {
	p := &m.plan
	was, _ := p.selected()
	p.steps, p.list.entries = m.conversation.Record().Plan().Steps, nil
	for i, step := range p.steps {
		p.list.add(&entry{source: func() string { return step.Content },
			draw: func(width int) []string { return m.drawStep(step, width, m.focus == focusPlan && i == p.list.selected) }})
		if p.changes[step.ID] == "" {
			m.countFiles(step.ID)
		}
	}
	if i := slices.IndexFunc(p.steps, func(s todo.Step) bool { return s.ID == was.ID }); i >= 0 {
		p.list.selected = i
	}
	p.list.selected, p.shown = max(0, min(p.list.selected, len(p.steps)-1)), -1
	if m.focus == focusPlan {
		m.selectStep(p.list.selected)
	}
}

func (m *model) selectStep(i int) {
	m.plan.list.selected, m.plan.shown = max(0, min(i, len(m.plan.steps)-1)), -1
	m.plan.list.invalidate()
	step, _ := m.plan.selected()
	m.log.filter(step.ID)
}

func (m *model) countFiles(step int) {
	c := m.conversation.Record()
	if step == 0 || !c.Changes(record.Point{Step: step}) {
		return
	}
	m.background(func(context.Context) apply {
		change := text.Faint.On("no change")
		if files, unrecorded := c.StepChange(step); len(files) > 0 {
			change = report.Stat(files...)
		} else if unrecorded {
			change = text.Yellow.On("unrecorded")
		}
		return func() {
			if c == m.conversation.Record() {
				if m.plan.changes == nil {
					m.plan.changes = map[int]string{}
				}
				m.plan.changes[step] = change
				m.plan.list.invalidate()
			}
		}
	})
}

func (m *model) drawStep(s todo.Step, width int, whole bool) []string {
	mark, word, style := report.Look(s)
	work := m.conversation.Record().Work(s.ID)
	contentStyle, clock := text.Plain, ""
	if s.Status == todo.InProgress {
		contentStyle = text.Bold
	}
	if work.Took > 0 {
		clock = text.Duration(work.Took)
	}
	lead := fmt.Sprintf("%s %s ", style.On(fmt.Sprintf("%-2s", mark)), text.Faint.On(fmt.Sprint(s.ID)))
	indent := strings.Repeat(" ", text.Width(lead))
	width -= len(indent)
	detail := func(style text.Style, clean string, most int) []string {
		lines := style.Wrap(width, clean)
		if !whole && len(lines) > most {
			lines = lines[:most]
			if lines[most-1] = text.Fit(lines[most-1]+"…", width); most == 1 {
				lines[0] = style.On(text.Fit(text.Line(clean), width))
			}
		}
		return lines
	}

	lines := detail(contentStyle, text.Line(s.Content), 2)
	if s.Status != todo.Pending {
		facts := style.On(word)
		if change := m.plan.changes[s.ID]; change != "" {
			facts += " " + change
		} else if s.Status == todo.Completed && !m.conversation.Record().Changes(record.Point{Step: s.ID}) {
			facts += text.Faint.On(" no change")
		}
		if tokens := work.Input + work.Output; tokens > 0 && width >= 36 {
			clock = text.Count(tokens) + " · " + clock
		}
		lines = append(lines, text.Spread(facts, text.Faint.On(clock), width))
		if whole && width < 36 && work.Input > 0 {
			lines = append(lines, detail(text.Faint, text.Count(work.Input+work.Output)+" tokens", 1)...)
		}
	}
	if s.Check != "" {
		lines = append(lines, detail(text.Faint, s.CheckBy+"$ "+text.Squeeze(text.Clean(s.Check)), 1)...)
	}
	if s.Replaced != "" {
		lines = append(lines, detail(text.Yellow, "was$ "+text.Squeeze(text.Clean(s.Replaced)), 1)...)
		lines = append(lines, detail(text.Yellow, "c accepts the change", 1)...)
	}
	if s.Note != "" {
		lines = append(lines, detail(text.Italic, text.Line(s.Note), 2)...)
	}
	return text.Hang(lead, indent, lines)
}

func (m *model) planProgress(width int) string {
	done, all := 0, len(m.plan.steps)
	for _, step := range m.plan.steps {
		if step.Status == todo.Completed {
			done++
		}
	}
	if cells := min(width-20, 20); all > 0 && cells > 0 {
		full := cells * done / all
		return text.Green.On(strings.Repeat("■", full)) + text.Faint.On(strings.Repeat("□", cells-full)) + fmt.Sprintf(" %d/%d", done, all)
	}
	return ""
}

// planHeight is the rows that the plan would fill, up to most.
func (m *model) planHeight(width, most int) (rows int) {
	for _, e := range m.plan.list.entries {
		if rows += len(e.at(max(width-2, 1))); rows >= most {
			return most
		}
	}
	return rows
}

func (m *model) planView(width, height int) []string {
	p := &m.plan
	if len(p.steps) == 0 {
		hint := " No plan yet."
		if m.focus == focusPlan {
			hint += " a adds a step."
		}
		return []string{text.Faint.On(text.Fit(hint, width))}
	}
	if m.focus != focusPlan && p.shown < 0 {
		if i := slices.IndexFunc(p.steps, todo.Step.Open); i >= 0 {
			p.list.selected = i
		}
	}
	if p.shown != p.list.selected || p.list.height != height {
		p.list.width, p.list.height, p.list.held = max(width-2, 1), height, true
		p.list.choose(p.list.selected)
		p.shown = p.list.selected
	}
	return p.list.view(width, height, m.focus == focusPlan)
}
