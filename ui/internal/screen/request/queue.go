// Package request shows what a run waits for the user to answer: approvals and questions.
package request

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// bounce is too soon for a key to be an answer to what has just appeared.
const bounce = 200 * time.Millisecond

// request is an approval or a question.
type request struct {
	id      protocol.RequestID
	callID  string
	title   string
	body    widget.Page
	choices []keys.Binding
	// listed choices are long, and stand one to a line.
	listed   bool
	selected int
	// field is what one of its choices opened.
	field   *dialog.Field
	arrived time.Time
	// visited is set once it has had the keys, and waking while a timer is due to offer them to it.
	visited, waking bool
}

// Queue has the requests that wait. The first is shown. Set its exported fields before use.
type Queue struct {
	Host screen.Host
	// Waiting hears when the user starts and stops being asked about a call.
	Waiting func(callID string, waiting bool)
	// Now is the clock.
	Now func() time.Time

	all                     []*request
	lastTyped, lastAnswered time.Time
}

// Empty reports whether nothing waits.
func (q *Queue) Empty() bool { return len(q.all) == 0 }

// Typed says that the user has just typed somewhere else.
func (q *Queue) Typed() { q.lastTyped = q.Now() }

// Visit says that the first request has the keys.
func (q *Queue) Visit() { q.all[0].visited = true }

// Visited reports whether the first request has ever had the keys.
func (q *Queue) Visited() bool { return q.all[0].visited }

// Page returns the first request's body.
func (q *Queue) Page() *widget.Page { return &q.all[0].body }

// Opened reports whether d belongs to the first request, which should then stay in view.
func (q *Queue) Opened(d dialog.Dialog) bool { return !q.Empty() && d == dialog.Dialog(q.all[0].field) }

// MayTakeKeys reports whether a request waits and nobody is typing. If it is too early to say, it
// has the screen look again later.
func (q *Queue) MayTakeKeys() bool {
	if q.Empty() {
		return false
	}
	r, now := q.all[0], q.Now()
	wait := dialog.Quiet - now.Sub(q.lastTyped)
	if r.arrived.Sub(q.lastAnswered) > bounce { // a key now starts a sentence, and is no second press of the last answer
		wait = max(wait, bounce-now.Sub(r.arrived))
	}
	if wait > 0 && !r.waking {
		r.waking = true
		q.Host.After(wait, func() { r.waking = false })
	}
	return wait <= 0
}

func (q *Queue) add(r *request) {
	r.arrived = q.Now()
	q.all = append(q.all, r)
	q.Waiting(r.callID, true)
}

// Withdraw removes a request that needs no answer any more.
func (q *Queue) Withdraw(id protocol.RequestID) {
	i := slices.IndexFunc(q.all, func(r *request) bool { return r.id == id })
	if i < 0 {
		return
	}
	r := q.all[i]
	q.all = slices.Delete(q.all, i, i+1)
	q.Waiting(r.callID, false)
	if r.field != nil {
		r.field.Close()
	}
	if i == 0 && !q.Empty() { // a key that was meant for this one must not answer the next
		q.lastAnswered = q.Now()
		q.Host.After(bounce, func() {})
	}
}

func (q *Queue) answered(r *request) {
	q.Withdraw(r.id)
	q.lastAnswered, q.lastTyped = q.Now(), time.Time{}
	q.Host.After(bounce, func() {})
}

// ask opens a field that goes away with its request.
func (q *Queue) ask(r *request, title, value string, accept func(string)) {
	r.field = dialog.NewField(title, value, accept)
	q.Host.Open(r.field)
}

// answerable is false while the first request cannot have been read.
func (q *Queue) answerable() bool { return q.Now().Sub(q.lastAnswered) >= bounce }

// Press answers the first request, and reports false for a key that is not meant for it.
func (q *Queue) Press(msg tea.KeyMsg) bool {
	if !q.answerable() {
		return true
	}
	r := q.all[0]
	move := func(by int) func() {
		return func() { r.selected = (r.selected + by + len(r.choices)) % len(r.choices) }
	}
	moves := []keys.Binding{keys.Earlier.Does(move(-1)), keys.Up.Does(move(-1)), keys.Later.Does(move(1)), keys.Down.Does(move(1))}
	return keys.Run(msg, r.choices...) || keys.Run(msg, keys.Confirm.Does(r.choices[r.selected].Do)) || !keys.IsText(msg) && keys.Run(msg, moves...)
}

// State is how the user stands to the first request.
type State int

// Arriving is the moment before it takes the keys, and Deferred is while the user writes or reads elsewhere.
const (
	Arriving State = iota
	Deferred
	Focused
)

// View shows the first request in at most most rows.
func (q *Queue) View(width, most int, state State) (view widget.Frame) {
	r := q.all[0]
	choices := make([]string, len(r.choicesView(width, most/2)))
	switch {
	case state == Deferred:
		choices = []string{theme.Muted.On(text.Fit(" "+words.Say("This waits while you type. %s goes to it.", keys.NextPane.Key()), width))}
	case state == Focused && q.answerable():
		choices = r.choicesView(width, most/2)
	}
	body := r.body.View(width, most-1-len(choices))
	aside := r.body.Unseen()
	if aside == "" && len(q.all) > 1 {
		aside = theme.Warning.On(words.Say("%d more waiting", len(q.all)-1))
	}
	view.Add(widget.Heading((theme.Strong + theme.Warning).On(text.Line(widget.Head(r.title))), aside, width))
	view.Add(body...)
	view.Add(choices...)
	return view
}

func (r *request) choicesView(width, most int) []string {
	if r.listed {
		list := widget.Options{Selected: r.selected}
		for _, choice := range r.choices {
			list.All = append(list.All, widget.Option{Label: choice.Action.Key() + " " + choice.Label})
		}
		return list.View(width, most)
	}
	rows := []string{""}
	for i, choice := range r.choices {
		cell := "  " + (theme.Strong + theme.Accent).On(choice.Action.Key()) + " " + choice.Label + " "
		if i == r.selected {
			cell = " " + theme.Selected.On("▸"+choice.Action.Key()+" "+choice.Label+" ")
		}
		if last := rows[len(rows)-1]; text.Width(last+strings.TrimRight(cell, " ")) > width && last != "" && len(rows) < most {
			rows = append(rows, "")
		}
		rows[len(rows)-1] += cell
	}
	for i, row := range rows {
		rows[i] = text.Fit(strings.TrimRight(row, " "), width)
	}
	return rows
}
