package ui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/slash"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const (
	// quitWithin is how soon the key to quit must be pressed again.
	quitWithin = 2 * time.Second
	// After longPause the user may have been elsewhere, which not every terminal reports.
	longPause = 10 * time.Second
)

// router takes each key to the pane or the dialog that has the keys.
type router struct {
	*host
	areas *areas

	lastQuit, lastKey time.Time
	// query is the last search.
	query string
	// burst is the letters that a pane has just been given in quick succession, and edits how many
	// edits the plan had before them. They may turn out to be the start of a sentence.
	burst struct {
		typed string
		last  time.Time
		edits int
	}
}

func (r *router) press(msg tea.KeyMsg) {
	r.status.Flash = ""
	if !r.lastKey.IsZero() && r.now().Sub(r.lastKey) > longPause {
		r.lookAround()
	}
	r.lastKey = r.now()
	if keys.Run(msg, r.anywhereKeys()...) {
		return
	}
	top := r.dialogs.Top()
	if r.focus != focusRequest || top != nil {
		r.requests.Typed()
	}
	switch {
	case top != nil:
		top.Press(msg)
	case r.focus == focusRequest:
		if !r.requests.Press(msg) { // the user has started to type after all
			r.requests.Typed()
			r.focusInput()
			r.input.Press(msg)
		}
	case r.focus != focusInput:
		r.pressInPane(msg)
	case r.input.Empty() && keys.Help.Matches(msg):
		slash.Help(r.host)
	default:
		r.input.Press(msg)
	}
}

// pressInPane takes a letter that is no key of the pane as a sign that the user is writing. What the
// letters before it did to the plan is then undone, and they all go to the input.
func (r *router) pressInPane(msg tea.KeyMsg) {
	b := &r.burst
	if !keys.IsText(msg) || r.now().Sub(b.last) > dialog.Quiet {
		b.typed, b.edits = "", r.plan.Edits()
	}
	b.last = r.now()
	handled := keys.Run(msg, r.paneKeys()...)
	switch {
	case !keys.IsText(msg) || r.dialogs.Top() != nil:
		b.last = time.Time{}
	case handled:
		b.typed += string(msg.Runes)
	default:
		r.plan.UndoTo(b.edits)
		r.focusInput()
		r.input.Press(tea.KeyMsg{Type: tea.KeyRunes, Runes: append([]rune(b.typed), msg.Runes...)})
		b.last = time.Time{}
	}
}

// paste goes to whatever takes text. It never answers anything.
func (r *router) paste(text string) {
	r.requests.Typed()
	if top := r.dialogs.Top(); top != nil {
		top.Paste(text)
		return
	}
	r.focusInput()
	r.input.Paste(text)
}

// offerKeysToRequest hands the keys to a waiting request once nobody is typing, and takes them
// from one that has gone or has no room to be shown.
func (r *router) offerKeysToRequest() {
	shown := !r.requests.Empty() && r.width >= leastWidth && r.height >= leastHeight+2
	switch {
	case r.focus == focusRequest && (!shown || !r.requests.Visited()):
		r.setFocus(focusInput)
		r.offerKeysToRequest()
	case shown && r.focus == focusInput && r.input.Empty() && r.dialogs.Top() == nil && r.requests.MayTakeKeys():
		r.setFocus(focusRequest)
	}
}

func (r *router) anywhereKeys() []keys.Binding {
	all := []keys.Binding{
		keys.NextMode.Does(r.nextMode),
		keys.PageUp.Does(func() { r.scrollPage(-1) }),
		keys.PageDown.Does(func() { r.scrollPage(1) }),
		keys.Back.Does(r.back),
		keys.Background.Does(r.sendToBackground),
		keys.Quit.Does(r.quit),
		keys.Suspend.Does(func() { r.OK(r.device.Suspend()) }),
	}
	if r.dialogs.Top() != nil {
		return all
	}
	return append(all,
		keys.NextPane.Does(r.nextPane),
		keys.OpenLast.Does(r.openLast),
		keys.Tests.Does(func() { slash.Tests(r.host, r.plan.Selected()) }),
		keys.Review.Does(func() { slash.Review(r.host) }))
}

func (r *router) paneKeys() []keys.Binding {
	shared := []keys.Binding{
		keys.Help.As(words.Say("help"), func() { slash.Help(r.host) }),
		keys.Zoom.As(words.Say("zoom"), func() { r.zoom(!r.zoomed) }),
	}
	if r.focus != focusPlan {
		return slices.Concat(r.readingKeys(), shared)
	}
	return slices.Concat(r.planKeys(), shared)
}

// planKeys are the plan's own, and those that lead elsewhere from a step. What matters most for the selected step comes first.
func (r *router) planKeys() []keys.Binding {
	onStep := func(do func(slash.Screen, todo.Step)) func() {
		return r.plan.OnStep(func(s todo.Step) { do(r.host, s) })
	}
	step := r.plan.Selected()
	workers := r.plan.Workers(step.ID)
	onWorker := func(do func(slash.Screen, parallel.Status)) func() {
		return func() { slash.OnWorker(r.host, workers, do) }
	}
	lookBack := []keys.Binding{
		keys.Open.As(words.Say("diff"), onStep(slash.ReviewFrom)),
		keys.Rewind.As(words.Say("rewind"), onStep(func(screen slash.Screen, s todo.Step) { slash.Rewind(screen, ledger.Point{Step: s.ID}) })),
	}
	start := []keys.Binding{
		keys.RunPlan.As(words.Say("run"), r.runPlan),
		keys.Delegate.As(words.Say("subagent"), onStep(slash.Delegate)),
		keys.Attempts.As(words.Say("attempts"), onStep(slash.Attempts)),
	}
	follow := []keys.Binding{
		keys.Watch.As(words.Say("watch"), onWorker(slash.Watch)),
		keys.Steer.As(words.Say("message"), onWorker(slash.Steer)),
		keys.StopWorker.As(words.Say("stop"), onWorker(slash.Stop)),
	}
	var read []keys.Binding
	if len(workers) > 0 {
		read = follow[:1]
	}
	switch {
	case step.Delegated:
		return slices.Concat(follow, r.plan.Keys(), lookBack, start)
	case step.Open():
		return slices.Concat(start, r.plan.Keys(), lookBack, read)
	case step.ID == 0:
		return r.plan.Keys()
	}
	return slices.Concat(lookBack, read, r.plan.Keys(), start)
}

// hints names the keys that matter most just now.
func (r *router) hints() []keys.Binding {
	stop := keys.Back.As(words.Say("stop"), nil)
	switch {
	case r.focus > focusRequest:
		return r.paneKeys()
	case r.focus == focusRequest:
		return []keys.Binding{stop}
	case r.work != nil && r.conversation.User.Foreground.CanBackground():
		return []keys.Binding{stop, keys.Background.As(words.Say("background"), nil), keys.OpenLast.As(words.Say("open"), nil)}
	case r.work != nil:
		return []keys.Binding{stop, keys.Send.As(words.Say("steer"), nil)}
	}
	idle := []keys.Binding{keys.NextPane.As(words.Say("panes"), nil), keys.NextMode.As(words.Say("mode"), nil)}
	if r.story.Calls.Last() != nil {
		idle = append(idle, keys.OpenLast.As(words.Say("last call"), nil))
	}
	return idle
}

// back undoes one level at a time, so the run is stopped only from the input or a request.
func (r *router) back() {
	switch {
	case r.dialogs.Top() != nil:
		r.dialogs.Top().Dismiss()
	case r.focus == focusInput && r.input.CloseMenu():
	case r.zoomed:
		r.zoom(false)
	case r.focus > focusRequest:
		r.focusInput()
	default:
		r.interrupt()
	}
}

func (r *router) interrupt() {
	if r.work != nil {
		r.work.Stopped = true
		r.conversation.Interrupt()
	}
}

func (r *router) quit() {
	if r.now().Sub(r.lastQuit) < quitWithin {
		r.Leave(slash.Quit)
	}
	r.lastQuit = r.now()
	r.interrupt()
	r.Flash(words.Say("Press %s again to quit.", keys.Quit.Key()))
}

func (r *router) nextPane() {
	next := (r.focus + 1) % focusCount
	switch {
	case r.focus == focusInput && r.input.Complete():
	case next == focusRequest && r.requests.Empty():
		r.setFocus(focusPlan)
	case !r.requests.Empty() && !r.requests.Visited():
		r.zoom(false)
		r.setFocus(focusRequest)
	case next == focusInput:
		r.focusInput()
	default:
		r.setFocus(next)
	}
}

// nextMode skips auto where the sandbox cannot be enforced.
func (r *router) nextMode() {
	modes := []permit.Mode{permit.Ask, permit.Edits, permit.Auto, permit.Plan}
	at := slices.Index(modes, r.conversation.Workspace.Gate.Mode()) + 1
	for !r.OK(r.conversation.Workspace.Gate.SetMode(modes[at%len(modes)])) {
		at++
	}
}

func (r *router) sendToBackground() {
	if !r.conversation.User.Foreground.Background() {
		r.Flash(words.Say("No command is running that can go to the background."))
	}
}
