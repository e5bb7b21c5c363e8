package ui

import (
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/input"
	"github.com/cairn/cairn/ui/internal/screen/plan"
	"github.com/cairn/cairn/ui/internal/screen/request"
	"github.com/cairn/cairn/ui/internal/screen/status"
	"github.com/cairn/cairn/ui/internal/screen/story"
	"github.com/cairn/cairn/ui/internal/screen/widget"
)

type focus int

// The order of tab. The request is skipped while there is none.
const (
	focusInput focus = iota
	focusRequest
	focusPlan
	focusLog
	focusChat
	focusCount
)

// panes is all that is on the screen, and which part has the keys.
type panes struct {
	story    story.Story
	plan     *plan.Pane
	input    input.Pane
	requests request.Queue
	dialogs  dialog.Stack
	status   status.Line

	focus         focus
	zoomed        bool
	width, height int
}

func (p *panes) setFocus(to focus) {
	p.focus = to
	p.plan.SetFocus(to == focusPlan)
	p.narrowLog()
	switch to {
	case focusRequest:
		p.requests.Visit()
	case focusLog, focusChat:
		p.list(to).SelectLastShown()
	}
}

// narrowLog shows only the calls of the step that is selected, while the plan has the keys.
func (p *panes) narrowLog() {
	if p.focus == focusPlan {
		p.story.Log.Narrow(p.plan.Selected().ID)
	} else {
		p.story.Log.Narrow(0)
	}
}

func (p *panes) list(pane focus) *widget.List {
	switch pane {
	case focusPlan:
		return &p.plan.List
	case focusLog:
		return p.story.Log.List()
	}
	return &p.story.Chat.List
}
