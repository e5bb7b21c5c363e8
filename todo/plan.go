// Package todo is a plan that a model keeps and a user edits, whose steps are proved by checks.
package todo

import (
	"fmt"
	"slices"
	"strings"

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
	Proof    Proof  `json:"proof,omitempty"`
	ProofWhy string `json:"proof_why,omitempty"`
	// Proving means that the proof is still being worked out. Until then it is [Passed].
	Proving bool `json:"proving,omitempty"`
	// Stale means that files have changed since the check passed, so the step is not verified.
	Stale bool `json:"stale,omitempty"`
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
	Passed   string   `json:"passed,omitempty"`
	PassedAt int      `json:"passed_at,omitempty"`
	Verdict  *verdict `json:"verdict,omitempty"`
	Proving  bool     `json:"proving,omitempty"`
}

// stored is a plan's form in a thread.
type stored struct {
	Steps []Step `json:"todos"`
	marks
}

// Event reports the whole plan whenever it changes. A stored plan decodes into one too.
type Event struct {
	Steps []Step `json:"todos"`
}

// Type returns "todos".
func (Event) Type() string { return "todos" }

// Load returns a thread's plan.
func Load(thread *agent.Thread) Plan {
	var s stored
	thread.Load(StateKey, &s)
	return Plan{s.Steps, s.marks}
}

// Edit changes a thread's plan, during a run too, and returns it. After an error nothing has changed.
func Edit(thread *agent.Thread, change func(*Plan) error) (Plan, error) {
	s := stored{Steps: []Step{}}
	err := thread.Update(StateKey, &s, func() error {
		plan := Plan{s.Steps, s.marks}
		err := change(&plan)
		s = stored{plan.Steps, plan.marks}
		return err
	})
	return Plan{s.Steps, s.marks}, err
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
