package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const wheelLines = 3

// readingKeys are those of the chat and the tool log.
func (r *router) readingKeys() []keys.Binding {
	list := r.list(r.focus)
	onEntry := func(do func(*widget.Entry)) func() {
		return func() {
			if e := list.Current(); e != nil {
				do(e)
			}
		}
	}
	return []keys.Binding{
		keys.Down.Does(func() { list.Select(list.Selected + 1) }),
		keys.Up.Does(func() { list.Select(list.Selected - 1) }),
		keys.First.Does(func() { list.Select(0) }),
		keys.Last.Does(func() {
			list.Select(len(list.Entries))
			list.Follow()
		}),
		keys.Open.As(words.Say("open"), onEntry(r.openEntry)),
		keys.Copy.As(words.Say("copy"), onEntry(func(e *widget.Entry) { r.Copy(e.Source()) })),
		keys.Search.As(words.Say("search"), func() { r.search(list) }),
		keys.NextMatch.Does(func() { r.find(list, -1) }),
		keys.PreviousMatch.Does(func() { r.find(list, 1) }),
	}
}

func (r *router) openEntry(e *widget.Entry) {
	if call, isCall := e.Item.(*calls.Call); isCall {
		r.Open(r.story.Calls.Viewer(call, r.Copy))
		return
	}
	content, isSummary := e.Item.(widget.Content)
	if !isSummary {
		content = widget.Text(text.Plain, text.Prose(e.Source()))
	}
	r.Open(dialog.NewViewer(words.Say("The whole item"), content, keys.Copy.As(words.Say("copy"), func() { r.Copy(e.Source()) })))
}

func (r *router) openLast() {
	if call := r.story.Calls.Last(); call != nil {
		r.Open(r.story.Calls.Viewer(call, r.Copy))
	} else {
		r.Flash(words.Say("No calls yet."))
	}
}

func (r *router) search(list *widget.List) {
	r.Open(dialog.NewField(words.Say("Search"), "", func(query string) {
		r.query = query
		list.Selected++ // so that the selected item is looked at first
		r.find(list, -1)
	}))
}

func (r *router) find(list *widget.List, direction int) {
	if r.query == "" || !list.Find(r.query, direction) {
		list.Selected = min(list.Selected, len(list.Entries)-1)
		r.Flash(words.Say("No match for %q.", r.query))
	}
}

func (r *router) scrollPage(direction int) {
	top := r.dialogs.Top()
	switch {
	case top != nil && !r.requests.Opened(top):
		top.Scroll(direction * max(r.height-5, 1))
	case !r.requests.Empty() && r.focus <= focusRequest && r.requests.Page().Overflows():
		r.requests.Page().ScrollPage(direction)
	default:
		r.list(r.focus).ScrollPage(direction)
	}
}

func (r *router) mouse(msg tea.MouseMsg) {
	pane, row := r.areas.at(msg.X, msg.Y)
	top := r.dialogs.Top()
	lines := map[tea.MouseButton]int{tea.MouseButtonWheelUp: -wheelLines, tea.MouseButtonWheelDown: wheelLines}[msg.Button]
	switch {
	case msg.Button == tea.MouseButtonLeft && msg.Action == tea.MouseActionPress && top == nil:
		r.click(pane, row)
	case lines == 0:
	case top != nil && !r.requests.Opened(top):
		top.Scroll(lines)
	case pane == focusInput && !r.requests.Empty():
		r.requests.Page().Scroll(lines)
	default:
		r.list(pane).Scroll(lines)
	}
}

// click opens an item that has more to it than is shown, or selects a step.
func (r *router) click(pane focus, row int) {
	list := r.list(pane)
	i, found := list.At(row)
	switch {
	case pane == focusInput && r.focus > focusRequest:
		r.focusInput()
	case pane == focusInput || !found:
	case pane == focusPlan:
		r.plan.Select(i)
		r.setFocus(focusPlan)
	case list.Entries[i].Item != nil:
		r.openEntry(list.Entries[i])
	}
}
