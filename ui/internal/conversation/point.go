package conversation

import (
	"context"
	"encoding/json"
	"fmt"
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
func (c *Conversation) Marks() (marks []Mark) {
	for i, record := range c.load() {
		mark := Mark{record: i}
		if strings.HasPrefix(record.Key, pointPrefix) && json.Unmarshal(record.Value, &mark) == nil {
			marks = append(marks, mark)
		}
		if m, last := record.Message, len(marks)-1; m != nil && m.Role == agent.RoleUser && m.Source == "" && last >= 0 && marks[last].Label == "" {
			marks[last].Label = m.Text
		}
	}
	return marks
}

// Prompts returns how many prompts the user has sent.
func (c *Conversation) Prompts() (n int) {
	c.Thread.Load(promptsKey, &n)
	return n
}

// Points marks where each prompt and each step begins.
func (c *Conversation) Points() agent.Middleware {
	markSteps := func(context.Context, *agent.Run) error { _, err := c.markSteps(true); return err }
	return agent.Middleware{
		OnPrompt: func(context.Context, *agent.Run, *agent.Message) error {
			point := Point{Prompt: c.Prompts() + 1}
			if err := c.Thread.Save(point.key(), Mark{Point: point, Journal: c.journal.Len()}); err != nil {
				return err
			}
			return c.Thread.Save(promptsKey, point.Prompt)
		},
		BeforeModel: markSteps,
		AfterAgent:  markSteps,
	}
}

// markSteps returns the first step in progress, and marks it, or all of them, if they have only just begun.
func (c *Conversation) markSteps(all bool) (int, error) {
	c.marking.Lock()
	defer c.marking.Unlock()
	plan := todo.Load(c.Thread)
	current := plan.Current().ID
	for _, step := range plan.Steps {
		begun := step.ID == current || all && step.Status == todo.InProgress
		if point := (Point{Step: step.ID}); begun && !c.Thread.Load(point.key(), &Mark{}) {
			if err := c.Thread.Save(point.key(), Mark{Point: point, Label: step.Content, Journal: c.journal.Len()}); err != nil {
				return 0, err
			}
		}
	}
	return current, nil
}
