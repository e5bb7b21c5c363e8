package ui

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/ui/internal/view/text"
)

const (
	// Below this width there is room for one pane only.
	twoColumns = 64
	// Below this size there is room only for the draft.
	leastWidth, leastHeight = 16, 5
	mostInputRows           = 8
)

// frame is some rows of the screen, and the caret's cell in them if hasCaret.
type frame struct {
	lines    []string
	x, y     int
	hasCaret bool
}

func (f *frame) add(lines ...string) { f.lines = append(f.lines, lines...) }

// stack adds g below f.
func (f *frame) stack(g frame) {
	if g.hasCaret {
		f.x, f.y, f.hasCaret = g.x, len(f.lines)+g.y, true
	}
	f.add(g.lines...)
}

// paneAreas is where the last frame put the panes, for the mouse.
type paneAreas struct {
	sideX, logY, bottomY int
	only                 focus
}

func (a paneAreas) at(x, y int) focus {
	switch {
	case y >= a.bottomY:
		return focusInput
	case a.sideX == 0:
		return a.only
	case x < a.sideX:
		return focusChat
	case y < a.logY:
		return focusPlan
	}
	return focusLog
}

func (m *model) View() string {
	var screen frame
	if m.width < leastWidth || m.height < leastHeight {
		screen.lines, screen.x, screen.y = m.input.View(m.width, m.height)
		screen.hasCaret = true
	} else {
		bottom := m.bottomView(m.height - 1)
		screen.add(m.bodyView(m.height - 1 - len(bottom.lines))...)
		screen.stack(bottom)
		screen.add(m.statusView())
	}
	if m.caret.x, m.caret.y = screen.x, screen.y; !screen.hasCaret {
		m.caret.y = -1
	}
	return strings.Join(fill(screen.lines, m.height), "\n")
}

// bottomView is the top layer, or else the input with whatever waits above it.
func (m *model) bottomView(most int) (f frame) {
	input := m.inputView(min(mostInputRows, max(most/3, 1)))
	if top := m.top(); top != nil {
		if input = top.view(m.width, most); len(m.requests) == 0 || top != m.requests[0].field {
			return input
		}
	}
	if room := most - len(input.lines); len(m.requests) > 0 && room >= 3 {
		f.stack(m.requestView(max(room-m.height/3, min(room, 12))))
	} else if m.input.menu != nil && m.focus == focusInput && m.top() == nil {
		f.stack(m.input.menu.view(m.width, room))
	}
	f.stack(input)
	return f
}

func (m *model) bodyView(height int) []string {
	m.panes = paneAreas{bottomY: height, only: focusChat}
	if height < 2 {
		return fill(nil, height)
	}
	if m.zoomed || m.width < twoColumns || height < 4 {
		if m.focus > focusRequest {
			m.panes.only = m.focus
		}
		return m.pane(m.panes.only, m.width, height)
	}
	side := min(max(m.width*2/5, 28), 58)
	left := m.width - side - 1
	planRows := 1 + max(m.planHeight(side, max(height*3/5, height-8)-1), 1)
	rows := m.pane(focusChat, left, height)
	right := append(m.pane(focusPlan, side, planRows), m.pane(focusLog, side, height-planRows)...)
	// The divider is placed by column, so that no text on its left can push it.
	column := fmt.Sprintf("\x1b[%dG", left+1)
	for y := range rows {
		divider := "│"
		switch y {
		case 0:
			divider = "┬"
		case planRows:
			divider = "├"
		}
		rows[y] += column + text.Faint.On(divider) + right[y]
	}
	m.panes.sideX, m.panes.logY = left+1, planRows
	return rows
}

// pane returns exactly height rows: a title, then the content.
func (m *model) pane(which focus, width, height int) []string {
	title, aside, view := "Chat", "", m.chatView
	switch which {
	case focusPlan:
		title, aside, view = "Plan", m.planProgress(width), m.planView
	case focusLog:
		title, view = m.logTitle(), m.logView
	}
	lines := view(width, height-1)
	if which != focusPlan && m.listOf(which).held {
		aside = text.Yellow.On("↓ more")
	}
	if m.focus == which {
		title = (text.Bold + text.Cyan).On("[" + title + "]")
	}
	return fill(append([]string{rule(title, aside, width)}, lines...), height)
}

// rule is a horizontal line with a title at its left and a remark, if that fits too, at its right.
func rule(title, aside string, width int) string {
	if title != "" {
		title = " " + text.Fit(title, width-4) + " "
	}
	if aside = " " + aside + " "; aside == "  " || text.Width(title)+text.Width(aside)+3 > width {
		aside = ""
	}
	dashes := func(n int) string { return text.Faint.On(strings.Repeat("─", max(n, 0))) }
	return dashes(1) + title + dashes(width-2-text.Width(title)-text.Width(aside)) + aside + dashes(1)
}

func fill(lines []string, height int) []string {
	for len(lines) < height {
		lines = append(lines, "")
	}
	return lines[:max(height, 0)]
}
