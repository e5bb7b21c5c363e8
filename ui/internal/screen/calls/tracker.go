package calls

import (
	"cmp"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Tracker joins the events about each call. The zero value is ready.
type Tracker struct {
	// UserCheck and the steps tell a check from any other command.
	UserCheck string
	steps     []todo.Step

	all     []*Call
	running map[string]*Call
}

// Start begins a call.
func (t *Tracker) Start(e protocol.Call) *Call {
	c := newCall(e)
	if maker := t.running[e.Parent]; maker != nil {
		c.Maker, maker.Latest = maker, c
		maker.Made++
		maker.redraw()
	}
	c.InCopy = e.Worker != 0 || c.Maker != nil && c.Maker.About.Step != 0
	t.recogniseCheck(c)
	if t.running == nil {
		t.running = map[string]*Call{}
	}
	t.running[e.ID] = c
	t.add(c)
	return c
}

func (t *Tracker) add(c *Call) {
	c.index = len(t.all)
	t.all = append(t.all, c)
}

func (t *Tracker) recogniseCheck(c *Call) {
	if c.Kind != Command || c.About.Command == "" {
		return
	}
	var step todo.Step
	if i := slices.IndexFunc(t.steps, func(s todo.Step) bool { return s.Check == c.About.Command }); i >= 0 {
		step = t.steps[i]
	}
	switch {
	case c.Maker != nil && c.Maker.Kind == Plan && cmp.Or(c.Maker.About.ID, step.ID) != 0:
		c.Kind, c.CheckOf = Check, cmp.Or(c.Maker.About.ID, step.ID)
	case c.InCopy && step.ID != 0:
		c.Kind, c.CheckOf = Check, step.ID
	case c.Maker != nil:
	case c.About.Command == t.UserCheck:
		c.Kind = Check
	case step.Status == todo.Completed:
		c.Kind, c.CheckOf, c.Again = Check, step.ID, !step.Unplanned || t.hasCheckOf(step.ID)
	}
}

// hasCheckOf is needed since the log may have a step's first check after the step.
func (t *Tracker) hasCheckOf(step int) bool {
	for _, c := range slices.Backward(t.all) {
		if c.CheckOf == step {
			return true
		}
	}
	return false
}

// FollowPlan takes the steps. One that stands for a prompt is made, and one that the model left open is
// completed, only after its check has run, which is then shown as that.
func (t *Tracker) FollowPlan(steps []todo.Step) {
	for _, s := range steps {
		i := slices.IndexFunc(t.steps, func(known todo.Step) bool { return known.ID == s.ID })
		if justDone := i >= 0 && t.steps[i].Open() && s.Status == todo.Completed; !justDone && (!s.Unplanned || i >= 0) {
			continue
		}
		if c := t.Last(); c != nil && c.Kind == Command && c.About.Command == s.Check {
			c.Kind, c.CheckOf = Check, s.ID
			c.redraw()
		}
	}
	t.steps = steps
}

// Progress takes a running call's latest output.
func (t *Tracker) Progress(e agent.ProgressEvent) {
	if c := t.running[e.ID]; c != nil {
		c.live = e.Text
		c.redraw()
	}
}

// SetWaiting says whether the user is being asked about a call. Its clock starts at the answer.
func (t *Tracker) SetWaiting(id string, waiting bool) {
	for c := t.running[id]; c != nil; c = c.Maker {
		c.Waiting = waiting
		if c.ID == id {
			c.begun = time.Now()
		}
		c.redraw()
	}
}

// Changed gives the files that were just changed to the command that did it, or to the subagent whose work was merged.
func (t *Tracker) Changed(e ledger.Changed) {
	var latest *Call
	for _, c := range t.running {
		if c.Kind == Subagent && c.About.Step == e.Step && e.Step != 0 && c.Changed == nil {
			latest = c
			break
		}
		if !c.InCopy && (latest == nil || c.index > latest.index) {
			latest = c
		}
	}
	if latest != nil {
		latest.Changed = e.Paths
		latest.redraw()
	}
}

// Finish ends a call. It returns nil for one that never began.
func (t *Tracker) Finish(e agent.ResultEvent) *Call {
	c := t.running[e.ID]
	if c != nil {
		delete(t.running, e.ID)
		c.Result, c.live, c.Waiting = &e, "", false
		c.redraw()
	}
	return c
}

// FinishAll ends the calls that a crash left without a result.
func (t *Tracker) FinishAll() {
	for id := range t.running {
		t.Finish(agent.ResultEvent{ID: id, Failed: true, Output: words.Say("Interrupted before a result was recorded.")})
	}
}

// JobEnded returns the end of a background command as a call that is over.
func (t *Tracker) JobEnded(job tools.Job, output string) *Call {
	c := &Call{Kind: JobEnd, About: Args{ID: job.ID, Command: job.Command}}
	c.Name = "job"
	c.Result = &agent.ResultEvent{Output: output, Failed: job.Exit != 0, Metadata: map[string]any{"exit": job.Exit}}
	t.add(c)
	return c
}

// Tick moves the spinners and the clocks.
func (t *Tracker) Tick() {
	for _, c := range t.running {
		c.redraw()
	}
}

// Last returns the latest call that is more than a change of the plan, or nil.
func (t *Tracker) Last() *Call {
	for _, c := range slices.Backward(t.all) {
		if c.Kind != Plan {
			return c
		}
	}
	return nil
}
