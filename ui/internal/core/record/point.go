package record

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
)

const (
	pointPrefix = "point:"
	promptsKey  = "prompts"
)

// Point is a step, a prompt, or when zero the whole conversation.
type Point struct {
	Step   int `json:"step,omitempty"`
	Prompt int `json:"prompt,omitempty"`
}

// ParsePoint reads a step's id, such as 3, or a prompt's number, such as p2.
func ParsePoint(s string) (Point, error) {
	digits, isPrompt := strings.CutPrefix(s, "p")
	switch n, err := strconv.Atoi(digits); {
	case s == "":
		return Point{}, nil
	case err != nil || n < 1:
		return Point{}, fmt.Errorf("%q is neither a step's id, such as 3, nor a prompt's number, such as p2", s)
	case isPrompt:
		return Point{Prompt: n}, nil
	default:
		return Point{Step: n}, nil
	}
}

func (p Point) String() string {
	switch {
	case p.Step != 0:
		return fmt.Sprintf("step %d", p.Step)
	case p.Prompt != 0:
		return fmt.Sprintf("prompt p%d", p.Prompt)
	}
	return "this conversation"
}

func (p Point) key() string {
	if p.Step != 0 {
		return pointPrefix + strconv.Itoa(p.Step)
	}
	return pointPrefix + "p" + strconv.Itoa(p.Prompt)
}

// Mark is where a point began. Its place among the records is its place in the chat.
type Mark struct {
	Point
	// Label is the prompt, or the step's words.
	Label string `json:"label,omitempty"`
	// Journal is how many changes to files had been made.
	Journal int `json:"journal"`

	record int
}

// Marks returns the points that can be rewound to, oldest first.
func (r *Record) Marks() (marks []Mark) {
	for i, record := range r.load() {
		mark := Mark{record: i}
		if strings.HasPrefix(record.Key, pointPrefix) && json.Unmarshal(record.Value, &mark) == nil {
			marks = slices.DeleteFunc(marks, func(earlier Mark) bool { return earlier.Point == mark.Point }) // a merge marks its step again
			marks = append(marks, mark)
		}
		if m, last := record.Message, len(marks)-1; m != nil && m.Role == agent.RoleUser && m.Source == "" && last >= 0 && marks[last].Label == "" {
			marks[last].Label = m.Text
		}
	}
	return marks
}

// Prompts returns how many prompts the user has sent.
func (r *Record) Prompts() (n int) {
	r.Thread().Load(promptsKey, &n)
	return n
}

// Points marks where each prompt and each step begins.
func (r *Record) Points() agent.Middleware {
	markSteps := func(context.Context, *agent.Run) error {
		_, err := r.markSteps(true)
		return err
	}
	return agent.Middleware{
		BeforeAgent: func(context.Context, *agent.Run) error {
			r.Follow(r.Plan())
			return nil
		},
		OnPrompt:    func(context.Context, *agent.Run, *agent.Message) error { return r.MarkPrompt() },
		BeforeModel: markSteps,
		AfterAgent:  markSteps,
	}
}

// MarkPrompt marks where the next prompt begins.
func (r *Record) MarkPrompt() error {
	point := Point{Prompt: r.Prompts() + 1}
	if err := r.Thread().Save(point.key(), Mark{Point: point, Journal: r.journal.Len()}); err != nil {
		return err
	}
	return r.Thread().Save(promptsKey, point.Prompt)
}

// Follow must hear of each change of the plan at once. Changes to files count towards its step in progress.
func (r *Record) Follow(plan todo.Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = plan.Current().ID
	r.started = slices.DeleteFunc(slices.Clone(plan.Steps), func(s todo.Step) bool { return s.Status != todo.InProgress || s.Delegated })
}

// markSteps returns the current step, and stores the point of that one, or of all that have started.
// A point waits for the next call or round, so that a rewind to it keeps the call that started the step.
func (r *Record) markSteps(all bool) (int, error) {
	r.marking.Lock()
	defer r.marking.Unlock()
	var due, waiting []todo.Step
	r.mu.Lock()
	current := r.current
	for _, step := range r.started {
		if all || step.ID == current {
			due = append(due, step)
		} else {
			waiting = append(waiting, step)
		}
	}
	r.started = waiting
	r.mu.Unlock()
	for _, step := range due {
		if err := r.markStep(step); err != nil {
			return 0, err
		}
	}
	return current, nil
}

func (r *Record) markStep(step todo.Step) error {
	point := Point{Step: step.ID}
	if r.Thread().Load(point.key(), &Mark{}) {
		return nil
	}
	return r.Thread().Save(point.key(), Mark{Point: point, Label: step.Content, Journal: r.journal.Len()})
}
