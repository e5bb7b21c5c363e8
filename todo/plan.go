// Package todo is a plan that a model keeps and a user edits, whose steps are proved by checks.
package todo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cairn/cairn/agent"
)

// Status is how far a step has got.
type Status string

// A blocked step has been given up.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Completed  Status = "completed"
	Blocked    Status = "blocked"
)

// The authors of a check.
const (
	ByUser  = "user"
	ByModel = "model"
	// ByProject is the project's usual test command, for work that had no other check.
	ByProject = "project"
)

// StateKey is where a thread keeps its [Plan].
const StateKey = "plan"

// Step is one item of a plan.
type Step struct {
	ID      int    `json:"id"`
	Content string `json:"content"`
	Status  Status `json:"status"`
	Note    string `json:"note"`
	// Check is a command that exits 0 once the step is done.
	Check   string `json:"check"`
	CheckBy string `json:"check_by"`
	// Verified means completed, with a check that passes on the files as they are now.
	Verified bool `json:"verified"`
	// Proof is set on a verified step, and ProofWhy says why in words that name the files.
	Proof       Proof  `json:"proof,omitempty"`
	ProofReason Reason `json:"proof_reason,omitempty"`
	ProofWhy    string `json:"proof_why,omitempty"`
	// Proving means that the proof is still being worked out. Until then it is [Passed].
	Proving bool `json:"proving,omitempty"`
	// Stale means that files have changed since the check passed, so the step is not verified.
	Stale bool `json:"stale,omitempty"`
	// Standing is the proof that a stale step has again once its check passes.
	Standing Proof `json:"standing,omitempty"`
	// Unplanned marks the step that stands for a prompt which changed files and made no plan.
	Unplanned bool `json:"unplanned,omitempty"`
	// Failures counts the times that its check has failed.
	Failures int `json:"failures,omitempty"`
	// Delegated means that a subagent is working on it, in a copy of the project.
	Delegated bool `json:"delegated,omitempty"`
	// Earlier is the first check that the model gave it, if the model has since swapped or removed that.
	Earlier string `json:"earlier_check,omitempty"`
	// Failing means that the check failed when it last ran.
	Failing bool `json:"failing,omitempty"`
	// Replaced is a failed check that the model swapped or removed, until the user accepts that.
	Replaced string `json:"replaced,omitempty"`
}

// Open reports whether the step is still to be done.
func (s Step) Open() bool { return s.Status == Pending || s.Status == InProgress }

// Plan is the steps in order, with what the model may not undo.
type Plan struct {
	Steps []Step
	marks marks
	// revision orders the edits that this process has made. It is 0 for a plan that was only loaded.
	revision int64
}

// marks records the user's edits and failed checks, so that todo_write cannot undo them.
type marks struct {
	LastID int               `json:"last_id"`
	Goal   string            `json:"goal,omitempty"`
	Past   map[int]*stepPast `json:"past,omitempty"`
	// Ordered is set once the user has chosen the order.
	Ordered bool `json:"ordered,omitempty"`
	// News is the user's edits that the model has yet to hear of.
	News []string `json:"news,omitempty"`
	// Dropped are the open steps that the model has removed in this run.
	Dropped []string `json:"dropped,omitempty"`
}

type stepPast struct {
	// Kept steps cannot be dropped by the model: the user touched them, or their check failed.
	Kept bool `json:"kept,omitempty"`
	// Names are the wordings that the step had when the user wrote, reworded or deleted it.
	Names   []string `json:"names,omitempty"`
	Deleted bool     `json:"deleted,omitempty"`
	// Failed is the model's check if it has ever failed.
	Failed string `json:"failed,omitempty"`
	// FailedAt is the version of the files when its check last failed.
	FailedAt int `json:"failed_at,omitempty"`
	// Passed is the check that last passed, and PassedAt the version of the files then.
	Passed   string `json:"passed,omitempty"`
	PassedAt int    `json:"passed_at,omitempty"`
	// Verdict is on the step's own work, and Doubt on the tests of the whole run. Proving means that the first is on its way.
	Verdict *verdict `json:"verdict,omitempty"`
	Doubt   *Verdict `json:"doubt,omitempty"`
	Proving bool     `json:"proving,omitempty"`
	// Mended means that its check wanted a test to fail, which a later step has made pass.
	Mended bool `json:"mended,omitempty"`
}

// stored is a plan's form in a thread.
type stored struct {
	Steps []Step `json:"todos"`
	marks
}

// Event reports the whole plan whenever it changes. A stored plan decodes into one too.
type Event struct {
	Steps []Step `json:"todos"`
	// Revision is higher for a later edit, since events from two goroutines may pass each other. It may be 0.
	Revision int64 `json:"-"`
}

// Event returns the event that reports the plan.
func (p Plan) Event() Event { return Event{p.Steps, p.revision} }

// Type returns "todos".
func (Event) Type() string { return "todos" }

// Load returns a copy of a thread's plan.
func Load(thread *agent.Thread) Plan {
	shared := agent.LoadShared[stored](thread, StateKey)
	return Plan{Steps: shared.Steps, marks: shared.marks}.clone()
}

func (p Plan) clone() Plan {
	pasts := p.marks.Past
	p.Steps = slices.Clone(p.Steps)
	p.marks.News, p.marks.Dropped = slices.Clip(p.marks.News), slices.Clip(p.marks.Dropped)
	p.marks.Past = make(map[int]*stepPast, len(pasts))
	for id, past := range pasts {
		if past != nil {
			own := *past
			own.Names = slices.Clip(own.Names)
			p.marks.Past[id] = &own
		}
	}
	return p
}

var revisions atomic.Int64

// Edit changes a thread's plan, during a run too, and returns it. After an error nothing has changed.
func Edit(thread *agent.Thread, change func(*Plan) error) (plan Plan, err error) {
	s := stored{Steps: []Step{}}
	err = thread.Update(StateKey, &s, func() error {
		plan = Plan{s.Steps, s.marks, revisions.Add(1)}
		err := change(&plan)
		s = stored{plan.Steps, plan.marks}
		return err
	})
	return plan, err
}

// Amend is [Edit] for a change that is often none. It stores the plan only if amend changes it.
func Amend(thread *agent.Thread, amend func(*Plan)) (plan Plan, changed bool, err error) {
	plan = Load(thread)
	trial := plan.clone()
	amend(&trial)
	otherVerdict := func(s Step) bool { return !plan.past(s.ID).sameVerdicts(trial.past(s.ID)) }
	if slices.Equal(plan.Steps, trial.Steps) && !slices.ContainsFunc(plan.Steps, otherVerdict) {
		return plan, false, nil
	}
	plan, err = Edit(thread, func(p *Plan) error { amend(p); return nil })
	return plan, err == nil, err
}

// Plans returns the last state of each plan among a thread's records, oldest first.
func Plans(records []agent.Record) (plans [][]Step) {
	over := true
	for _, record := range slices.Backward(records) {
		var plan Event
		switch {
		case record.Key != StateKey:
		case bytes.HasPrefix(record.Value, []byte(`{"todos":[]`)):
			over = true
		case over && json.Unmarshal(record.Value, &plan) == nil && len(plan.Steps) > 0:
			plans = append(plans, plan.Steps)
			over = false
		}
	}
	slices.Reverse(plans)
	return plans
}

// Current returns the first step in progress that no subagent has, or a step whose ID is 0.
func (p Plan) Current() Step {
	if i := slices.IndexFunc(p.Steps, func(s Step) bool { return s.Status == InProgress && !s.Delegated }); i >= 0 {
		return p.Steps[i]
	}
	return Step{}
}

// Step returns the step with this id, or one whose ID is 0.
func (p Plan) Step(id int) Step {
	if i := p.index(id); i >= 0 {
		return p.Steps[i]
	}
	return Step{}
}

// Goal returns the start of the request that the plan was made for.
func (p Plan) Goal() string { return p.marks.Goal }

// Dropped returns the words of the open steps that the model has removed in the last run.
func (p Plan) Dropped() []string { return p.marks.Dropped }

// LastID returns the highest id that a step of any of the thread's plans has had.
func (p Plan) LastID() int { return p.marks.LastID }

// Finished reports whether every step is completed.
func (p Plan) Finished() bool { return p.completed() == len(p.Steps) }

// String lists the steps as the model sees them.
func (p Plan) String() string {
	lines := make([]string, len(p.Steps))
	for i, s := range p.Steps {
		lines[i] = fmt.Sprintf("%d. [%s] %s", s.ID, s.Status, s.Content)
		if s.Check != "" {
			lines[i] += " (" + s.CheckBy + "'s check: " + s.Check + ")"
		}
		if s.Delegated {
			lines[i] += " (a subagent is on it)"
		}
		if s.Note != "" {
			lines[i] += " (note: " + s.Note + ")"
		}
	}
	return strings.Join(lines, "\n")
}

func (p Plan) open() []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return !s.Open() })
}

func (p Plan) completed() (n int) {
	for _, s := range p.Steps {
		if s.Status == Completed {
			n++
		}
	}
	return n
}

func (p Plan) index(id int) int {
	return slices.IndexFunc(p.Steps, func(s Step) bool { return s.ID == id })
}

func (p *Plan) step(id int) (*Step, error) {
	if i := p.index(id); i >= 0 {
		return &p.Steps[i], nil
	}
	if p.past(id).Deleted {
		return nil, fmt.Errorf("the user deleted step %d. The plan is:\n%s", id, p)
	}
	if len(p.Steps) == 0 {
		return nil, fmt.Errorf("there is no step %d, and no plan. Make one with todo_write", id)
	}
	return nil, fmt.Errorf("there is no step %d. The plan is:\n%s", id, p)
}

func (p *Plan) past(id int) *stepPast {
	if p.marks.Past == nil {
		p.marks.Past = map[int]*stepPast{}
	}
	if p.marks.Past[id] == nil {
		p.marks.Past[id] = &stepPast{}
	}
	return p.marks.Past[id]
}
