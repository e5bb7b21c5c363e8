package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	markPrefix          = "point:"
	promptsKey Key[int] = "prompts"
)

func markKey(p Point) Key[Mark] { return Key[Mark](markPrefix + p.name()) }

// ErrNoPoint means that a step or a prompt does not exist, or has not begun.
var ErrNoPoint = errors.New("this conversation has not reached")

// Mark is where a point began. Its place among the thread's records is its place in the chat.
type Mark struct {
	Point
	// Label is the prompt, or the step's words.
	Label string `json:"label,omitempty"`
	// Journal is how many changes to files had been made.
	Journal int `json:"journal"`
	// OfPrompt is set for a step that began with a prompt, and was named only when that was done.
	OfPrompt int `json:"of_prompt,omitempty"`
	// Kept is how many of the thread's records a rewind to it leaves. Only [Marks] sets it.
	Kept int `json:"-"`
}

// Marks returns the points among a thread's records that can be rewound to, oldest first.
func Marks(records []agent.Record) (marks []Mark) {
	for i, record := range records {
		mark := Mark{Kept: i}
		if strings.HasPrefix(record.Key, markPrefix) && json.Unmarshal(record.Value, &mark) == nil && mark.OfPrompt == 0 {
			if mark.Step != 0 {
				mark.Kept++ // it keeps its mark, since it is still in progress
			}
			marks = slices.DeleteFunc(marks, func(earlier Mark) bool { return earlier.Point == mark.Point }) // a merge marks its step again
			marks = append(marks, mark)
		}
		if m, last := record.Message, len(marks)-1; m != nil && m.Role == agent.RoleUser && m.Source == "" && last >= 0 && marks[last].Label == "" {
			marks[last].Label = m.Text
		}
	}
	return marks
}

// Points marks where each prompt and each step begins.
type Points struct {
	thread  *agent.Thread
	journal *snapshot.Journal

	// marking is held while marks are stored, so that no call overtakes them. Take it before mu.
	marking sync.Mutex
	mu      sync.Mutex // guards current and started
	// current is the step that changes count towards, and started the steps whose marks may be missing.
	current int
	started []todo.Step
}

// Prompts returns how many prompts the user has sent.
func (p *Points) Prompts() int { return promptsKey.Get(p.thread) }

// Find returns the mark that a rewind to a point goes back to. records are the thread's.
func (p *Points) Find(records []agent.Record, point Point) (Mark, error) {
	wanted := point
	if prompt := markKey(point).Get(p.thread).OfPrompt; prompt != 0 {
		wanted = Point{Prompt: prompt}
	}
	for _, mark := range Marks(records) {
		if mark.Point == wanted {
			return mark, nil
		}
	}
	if step := todo.Load(p.thread).Step(point.Step); step.ID != 0 && !step.Open() {
		return Mark{}, notice.New("%s was never in progress, so it has no start to go back to: name another step, or a prompt", point)
	}
	return Mark{}, fmt.Errorf("%w %s", ErrNoPoint, point)
}

// Start returns how many changes had been made when a point began, or have been made if it has not.
func (p *Points) Start(point Point) int {
	if mark, found := markKey(point).Find(p.thread); found {
		return mark.Journal
	}
	return p.journal.Len()
}

// PromptAt returns the number of the prompt in which a position of the journal lies, or 0.
func (p *Points) PromptAt(position int) int {
	n := p.Prompts()
	for n > 0 && p.Start(Point{Prompt: n}) > position {
		n--
	}
	return n
}

// PromptStart is Start for that prompt.
func (p *Points) PromptStart(position int) int {
	if n := p.PromptAt(position); n > 0 {
		return p.Start(Point{Prompt: n})
	}
	return 0
}

// MarkPrompt marks where the next prompt begins.
func (p *Points) MarkPrompt() error {
	point := Point{Prompt: p.Prompts() + 1}
	if err := markKey(point).Set(p.thread, Mark{Point: point, Journal: p.journal.Len()}); err != nil {
		return err
	}
	return promptsKey.Set(p.thread, point.Prompt)
}

// MarkStep has a step begin now, even if it began before.
func (p *Points) MarkStep(step todo.Step) error {
	point := Point{Step: step.ID}
	return markKey(point).Set(p.thread, Mark{Point: point, Label: step.Content, Journal: p.journal.Len()})
}

// MarkAsPrompt has a step begin where a prompt did.
func (p *Points) MarkAsPrompt(step, prompt int) error {
	point := Point{Step: step}
	return markKey(point).Set(p.thread, Mark{Point: point, Journal: p.Start(Point{Prompt: prompt}), OfPrompt: prompt})
}

func (p *Points) follow(plan todo.Plan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = plan.Current().ID
	p.started = slices.DeleteFunc(slices.Clone(plan.Steps), func(s todo.Step) bool { return s.Status != todo.InProgress || s.Delegated })
}

// markStarted returns the current step, and stores the mark of that one, or of all that have started.
// A mark waits for the next call or round, so that a rewind to it keeps the call that started the step.
func (p *Points) markStarted(all bool) (current int, err error) {
	p.marking.Lock()
	defer p.marking.Unlock()
	current, due := p.takeStarted(all)
	for _, step := range due {
		if _, marked := markKey(Point{Step: step.ID}).Find(p.thread); !marked {
			err = errors.Join(err, p.MarkStep(step))
		}
	}
	return current, err
}

func (p *Points) takeStarted(all bool) (current int, due []todo.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var waiting []todo.Step
	for _, step := range p.started {
		if all || step.ID == p.current {
			due = append(due, step)
		} else {
			waiting = append(waiting, step)
		}
	}
	p.started = waiting
	return p.current, due
}
