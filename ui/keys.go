package ui

import (
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// binding is a key, its help and its action, so that the help cannot drift from what works.
type binding struct {
	key.Binding
	do func(*model)
}

// bind takes keys separated by spaces. The help shows the first.
func bind(keys, help string, do func(*model)) binding {
	names := strings.Fields(keys)
	return binding{key.NewBinding(key.WithKeys(names...), key.WithHelp(names[0], help)), do}
}

func anywhereKeys() []binding {
	return []binding{
		bind("tab", "next pane, or complete", (*model).nextPane),
		bind("shift+tab", "next mode: ask, edits, auto, plan", (*model).nextMode),
		bind("pgup", "scroll up", func(m *model) { m.scrollPage(-1) }),
		bind("pgdown", "scroll down", func(m *model) { m.scrollPage(1) }),
		bind("esc", "close, or stop the run", (*model).escape),
		bind("ctrl+c", "twice: quit", (*model).ctrlC),
		bind("ctrl+z", "suspend", func(m *model) { m.ok(m.device.Suspend()) }),
	}
}

func planKeys() []binding {
	return []binding{
		bind("j down", "down", func(m *model) { m.selectStep(m.plan.list.selected + 1) }),
		bind("k up", "up", func(m *model) { m.selectStep(m.plan.list.selected - 1) }),
		bind("J shift+down", "move the step down", moveStep(1)),
		bind("K shift+up", "move the step up", moveStep(-1)),
		bind("a", "add a step", (*model).addStep),
		bind("e", "edit its words", onStep((*model).rewordStep)),
		bind("c", "set or accept its check", onStep((*model).setCheck)),
		bind("d", "delete it", onStep((*model).deleteStep)),
		bind("u", "undo your last edit", (*model).undoEdit),
		bind("enter", "its diff", onStep(func(m *model, s todo.Step) { m.showDiff(record.Point{Step: s.ID}) })),
		bind("r", "rewind to before it", onStep(func(m *model, s todo.Step) { m.previewRewind(record.Point{Step: s.ID}) })),
		bind("x", "run the plan", (*model).runPlan),
		bind("z", "this pane alone", (*model).zoom),
		bind("? ？", "help", (*model).showHelp),
	}
}

func readingKeys() []binding {
	return []binding{
		bind("j down", "down", func(m *model) { m.reading().choose(m.reading().selected + 1) }),
		bind("k up", "up", func(m *model) { m.reading().choose(m.reading().selected - 1) }),
		bind("g home", "first", func(m *model) { m.reading().choose(0) }),
		bind("G end", "last", func(m *model) { m.reading().choose(len(m.reading().entries)); m.reading().follow() }),
		bind("enter", "the whole item", (*model).showEntry),
		bind("y", "copy its source text", (*model).copyEntry),
		bind("/", "search upwards", (*model).search),
		bind("n", "next match", func(m *model) { m.findAgain(-1) }),
		bind("N", "previous match", func(m *model) { m.findAgain(1) }),
		bind("z", "this pane alone, to select with the mouse", (*model).zoom),
		bind("? ？", "help", (*model).showHelp),
	}
}

// dispatch runs the binding for a key. Text that arrived at once, as from an IME, is never a key,
// except for the repeats of one that moves.
func (m *model) dispatch(bindings []binding, msg tea.KeyMsg) bool {
	times := 1
	if typed := string(msg.Runes); len(msg.Runes) > 1 {
		if strings.Trim(typed, "j") != "" && strings.Trim(typed, "k") != "" {
			return false
		}
		times, msg.Runes = len(msg.Runes), msg.Runes[:1]
	}
	for _, b := range bindings {
		if key.Matches(msg, b.Binding) {
			for range times {
				b.do(m)
			}
			return true
		}
	}
	return false
}

func (m *model) press(msg tea.KeyMsg) {
	m.status.flash = ""
	if m.dispatch(anywhereKeys(), msg) {
		return
	}
	if m.focus != focusRequest || m.top() != nil {
		m.typingGap, m.lastTyped = time.Since(m.lastTyped), time.Now()
	}
	switch {
	case m.top() != nil:
		m.top().press(m, msg)
	case m.focus == focusRequest:
		m.pressRequest(msg)
	case m.focus == focusInput:
		m.pressInput(msg)
	case m.focus == focusPlan:
		m.dispatch(planKeys(), msg)
	default:
		m.dispatch(readingKeys(), msg)
	}
}

// paste goes to whatever takes text. It never answers anything.
func (m *model) paste(text string) {
	m.lastTyped = time.Now()
	if top := m.top(); top != nil {
		top.paste(text)
		return
	}
	m.setFocus(focusInput)
	m.input.Paste(text)
	m.input.menu = nil
}

func (m *model) escape() {
	switch {
	case m.top() != nil:
		m.top().dismiss(m)
	case m.focus == focusInput && m.input.menu != nil:
		m.input.menu = nil
	case m.zoomed:
		m.zoom()
	case m.work != nil:
		m.interrupt()
	default:
		m.setFocus(focusInput)
	}
}

func (m *model) ctrlC() {
	const patience = 2 * time.Second
	m.quit, m.lastCtrlC = time.Since(m.lastCtrlC) < patience, time.Now()
	m.interrupt()
	m.flashf("Press ctrl+c again to quit.")
}

func (m *model) nextPane() {
	switch {
	case m.top() != nil:
	case m.focus == focusInput && m.input.menu != nil:
		m.complete()
	case m.focus == focusInput && len(m.requests) == 0:
		m.setFocus(focusPlan)
	case m.focus > focusRequest && len(m.requests) > 0 && !m.requests[0].visited:
		m.setFocus(focusRequest)
	default:
		m.setFocus((m.focus + 1) % focusCount)
	}
}

func (m *model) setFocus(to focus) {
	if m.zoomed && to <= focusRequest {
		m.zoom()
	}
	m.focus = to
	m.plan.list.invalidate()
	switch to {
	case focusRequest:
		m.requests[0].visited = true
	case focusPlan:
		m.selectStep(m.plan.list.selected)
	case focusLog, focusChat:
		m.log.filter(0)
		m.reading().chooseLastShown()
	default:
		m.log.filter(0)
	}
}

func (m *model) zoom() {
	m.zoomed = !m.zoomed
	m.device.SetMouse(!m.zoomed)
}

func (m *model) scrollPage(direction int) {
	switch {
	case m.top() != nil:
		m.top().scroll(direction * max(m.height-5, 1))
	case len(m.requests) > 0 && m.focus <= focusRequest && m.requests[0].body.overflows():
		m.requests[0].body.scroll(direction * max(m.requests[0].body.height-1, 1))
	default:
		l := m.listOf(m.focus)
		l.scroll(direction * max(l.height-2, 1))
	}
}

func (m *model) mouse(msg tea.MouseMsg) {
	lines := map[tea.MouseButton]int{tea.MouseButtonWheelUp: -3, tea.MouseButtonWheelDown: 3}[msg.Button]
	switch pane := m.panes.at(msg.X, msg.Y); {
	case lines == 0:
	case m.top() != nil:
		m.top().scroll(lines)
	case pane == focusInput && len(m.requests) > 0:
		m.requests[0].body.scroll(lines)
	default:
		m.listOf(pane).scroll(lines)
	}
}

func (m *model) listOf(pane focus) *list {
	switch pane {
	case focusPlan:
		return &m.plan.list
	case focusLog:
		return m.log.list()
	}
	return &m.chat.list
}
