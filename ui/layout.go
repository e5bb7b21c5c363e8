package ui

import (
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/screen/input"

	"fmt"
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/chat"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/plan"
	"github.com/cairn/cairn/ui/internal/screen/request"
	"github.com/cairn/cairn/ui/internal/screen/status"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const (
	// Below this width there is room for one pane only.
	twoColumns = 64
	// Below this size there is room only for the draft.
	leastWidth, leastHeight = 16, 5
	mostInputRows           = 8
)

// layout draws the panes, and remembers where it put them.
type layout struct {
	*host
	areas areas
	caret struct{ x, y int }

	hints   keys.Hints
	welcome struct {
		of    chat.Welcome
		lines []string
	}
}

// areas is where the last frame put the panes, for the mouse.
type areas struct {
	sideX, logY, bottomY int
	only                 focus
}

// at returns the pane in a cell, and the row within it, below its title.
func (a *areas) at(x, y int) (pane focus, row int) {
	switch {
	case y >= a.bottomY:
		return focusInput, y - a.bottomY
	case a.sideX == 0:
		return a.only, y - 1
	case x < a.sideX:
		return focusChat, y - 1
	case y < a.logY:
		return focusPlan, y - 1
	}
	return focusLog, y - a.logY - 1
}

func (l *layout) view(hints []keys.Binding) string {
	var screen widget.Frame
	l.plan.Hide()
	if l.width < leastWidth || l.height < leastHeight {
		screen = l.input.BareView(l.width, l.height)
	} else {
		bottom := l.bottom(l.height-1, hints)
		screen.Add(l.body(l.height - 1 - len(bottom.Lines))...)
		screen.Stack(bottom)
		screen.Add(l.status.View(l.facts(), l.width))
	}
	l.caret.x, l.caret.y = screen.X, screen.Y
	if !screen.HasCaret {
		l.caret.y = -1
	}
	return strings.Join(widget.Fill(screen.Lines, l.height), "\n")
}

func (l *layout) facts() status.Facts {
	c := l.conversation
	cfg := c.Config()
	facts := status.Facts{Mode: c.Workspace.Gate.Mode(), Model: cfg.Model, Effort: cfg.Effort, Branch: l.branch, Check: cfg.Check,
		Usage: c.Record.Costs.Total(), Fill: status.Percent(l.fill), Languages: status.Languages(c.Workspace.LanguageServers())}
	top := l.dialogs.Top()
	facts.Hidden = top != nil && !l.requests.Empty() && !l.requests.Opened(top)
	for _, job := range c.Workspace.Kit.Jobs() {
		if job.Running {
			facts.Jobs++
		}
	}
	return facts
}

// bottom is the top dialog, or else the input with whatever waits above it.
func (l *layout) bottom(most int, hints []keys.Binding) (f widget.Frame) {
	var last widget.Frame
	top := l.dialogs.Top()
	switch {
	case top == nil:
		last = l.inputBox(min(mostInputRows, max(most/3, 1)), hints)
	case l.requests.Opened(top):
		last = top.View(l.width, most)
	default:
		return top.View(l.width, most)
	}
	room := most - len(last.Lines)
	if !l.requests.Empty() && room >= 3 {
		const enoughToJudge = 12
		f.Stack(l.requests.View(l.width, max(room-l.height/3, min(room, enoughToJudge)), l.requestState()))
	} else if l.focus == focusInput && top == nil {
		f.Stack(l.input.MenuView(l.width, room))
	}
	f.Stack(last)
	return f
}

func (l *layout) requestState() request.State {
	switch {
	case l.dialogs.Top() != nil:
	case l.focus == focusRequest:
		return request.Focused
	case l.focus > focusRequest || !l.input.Empty():
		return request.Deferred
	}
	return request.Arriving
}

func (l *layout) inputBox(most int, hints []keys.Binding) (f widget.Frame) {
	activity := l.work.View(!l.requests.Empty())
	const dashesAndSpaces = 8
	f.Add(widget.Rule(activity, l.hints.View(l.width-text.Width(activity)-dashesAndSpaces, hints...), l.width))
	f.Add(input.WaitingView(l.conversation.Steering.Waiting(), l.width, most-1)...)
	f.Stack(l.input.View(l.width, most-len(f.Lines)+1))
	f.HasCaret = l.focus == focusInput
	return f
}

func (l *layout) body(height int) []string {
	l.areas = areas{bottomY: height, only: focusChat}
	if height < 2 {
		return widget.Fill(nil, height)
	}
	if l.zoomed || l.width < twoColumns || height < 4 {
		if l.focus > focusRequest {
			l.areas.only = l.focus
		}
		l.plan.Fit(l.width, height-1)
		return l.pane(l.areas.only, l.width, height)
	}
	side := l.sideWidth()
	left := l.width - side - 1
	planRows := l.planRows(side, height)
	rows := l.pane(focusChat, left, height)
	right := append(l.pane(focusPlan, side, planRows), l.pane(focusLog, side, height-planRows)...)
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
		rows[y] += column + theme.Border.On(divider) + right[y]
	}
	l.areas.sideX, l.areas.logY = left+1, planRows
	return rows
}

// sideWidth goes by what the sidebar has to say: most while a plan waits to be approved, and least with none.
func (l *layout) sideWidth() int {
	switch {
	case l.conversation.Workspace.Gate.Mode() == permit.Plan && slices.ContainsFunc(l.plan.Steps(), todo.Step.Open):
		return min(l.width/2, 72)
	case l.plan.HasPlan() || l.focus == focusPlan || l.focus == focusLog:
		return min(max(l.width*2/5, 28), 54)
	}
	return min(max(l.width/4, 23), 40)
}

// planRows leaves the tool log its latest calls, since the chat tells of the rest, unless the log has the keys.
func (l *layout) planRows(side, height int) int {
	const leastLogRows, mostLogRows = 2, 7
	most := height - leastLogRows
	if l.focus == focusLog {
		most = max(height/3, 2)
	}
	l.plan.Fit(side, most-1)
	needed := 1 + max(l.plan.Height(side, most-1), 1)
	if l.focus == focusLog {
		return needed
	}
	return max(needed, height-min(max(height/4, leastLogRows), mostLogRows))
}

// pane returns exactly height rows: a title, then the content.
func (l *layout) pane(which focus, width, height int) []string {
	var title, aside string
	var lines []string
	focused := l.focus == which
	switch which {
	case focusPlan:
		title, aside, lines = words.Say("Plan"), l.plan.Progress(width), l.plan.View(width, height-1)
		if l.showsLegend() {
			lines = plan.Legend(width)
		}
	case focusLog:
		title, lines = l.story.Log.Title(), l.story.Log.View(width, height-1, focused)
	default:
		title, lines = words.Say("Chat"), l.story.Chat.List.View(width, height-1, focused)
		if len(l.story.Chat.List.Entries) == 0 {
			lines = l.welcomeView(width)
		}
	}
	if which != focusPlan && l.list(which).Held() {
		aside = theme.Warning.On("↓ " + words.Say("more"))
	}
	if focused {
		title = (theme.Strong + theme.Accent).On("[" + title + "]")
	}
	return widget.Fill(append([]string{widget.Rule(title, aside, width)}, lines...), height)
}

func (l *layout) showsLegend() bool {
	return len(l.story.Chat.List.Entries) == 0 && len(l.plan.Steps()) == 0 && l.focus != focusPlan
}

func (l *layout) welcomeView(width int) []string {
	cfg := l.conversation.Config()
	if now := (chat.Welcome{Project: cfg.ShortProject(), Branch: l.branch, Model: cfg.Model, Width: width}); now != l.welcome.of {
		l.welcome.of, l.welcome.lines = now, now.View()
	}
	return l.welcome.lines
}
