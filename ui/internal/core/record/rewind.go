package record

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

const undoKey = "undo"

var (
	// ErrNoPoint means that a step or a prompt does not exist, or has not begun.
	ErrNoPoint = errors.New("this conversation has not reached")
	// ErrMovedOn means that an undo would also take back prompts that came after the rewind.
	ErrMovedOn = errors.New("the conversation has gone on since the rewind, and an undo takes that work back too")
)

// Rewind says what to take back. Force overwrites what the user has changed since.
type Rewind struct{ Files, Chat, Force bool }

// undo is the state before the last rewind.
type undo struct {
	Position int `json:"position"`
	Journal  int `json:"journal"`
	// Prompts is how many there were after it.
	Prompts int `json:"prompts"`
}

func (r *Record) mark(p Point) (Mark, error) {
	for _, mark := range slices.Backward(r.Marks()) {
		if mark.Point == p {
			return mark, nil
		}
	}
	if slices.ContainsFunc(todo.Load(r.Thread()).Steps, func(s todo.Step) bool { return s.ID == p.Step && !s.Open() }) {
		return Mark{}, fmt.Errorf("%s was never in progress, so it has no start to go back to: name another step, or a prompt", p)
	}
	return Mark{}, fmt.Errorf("%w %s", ErrNoPoint, p)
}

// Preview returns what a rewind to before p would do to files.
func (r *Record) Preview(p Point) (snapshot.Plan, error) {
	mark, err := r.mark(p)
	if err != nil {
		return snapshot.Plan{}, err
	}
	return r.journal.Preview(mark.Journal)
}

// Rewind goes back to just before p. Nothing is erased, so Undo can return.
func (r *Record) Rewind(p Point, how Rewind) (plan snapshot.Plan, err error) {
	mark, err := r.mark(p)
	if err != nil {
		return plan, err
	}
	back := undo{Position: r.log.Position(), Journal: r.journal.Len()}
	if how.Files {
		if plan, err = r.journal.Restore(mark.Journal, how.Force); err != nil {
			return plan, err
		}
	}
	if how.Chat {
		err = r.cut(mark)
	} else {
		err = r.Thread().Append(agent.Message{Role: agent.RoleUser, Source: "rewind",
			Text: fmt.Sprintf("The user put the files back as they were before %s. Read them again before you rely on them.", p)})
	}
	back.Prompts = r.Prompts()
	return plan, errors.Join(err, r.Thread().Save(undoKey, back))
}

// cut drops the chat from mark on. A step keeps its mark, since it is still in progress.
func (r *Record) cut(mark Mark) error {
	keep := mark.record
	if mark.Step != 0 {
		keep++
	}
	if err := r.log.Rewind(keep); err != nil {
		return err
	}
	if err := r.openThread(r.ID()); err != nil {
		return err
	}
	// A step can begin between the calls of one reply.
	messages := r.Thread().Messages()
	var unanswered []agent.Message
	for _, call := range lastCalls(messages) {
		if !slices.ContainsFunc(messages, func(m agent.Message) bool { return m.CallID == call.ID }) {
			unanswered = append(unanswered, agent.Message{Role: agent.RoleTool, CallID: call.ID, Title: "rewound", Failed: true,
				Text: "Error: the user rewound to before this call."})
		}
	}
	return r.Thread().Append(unanswered...)
}

// Undo takes the last rewind back.
func (r *Record) Undo(force bool) (plan snapshot.Plan, err error) {
	var back undo
	if !r.Thread().Load(undoKey, &back) {
		return plan, errors.New("there is no rewind to undo")
	}
	if r.Prompts() != back.Prompts && !force {
		return plan, ErrMovedOn
	}
	if plan, err = r.journal.Restore(back.Journal, force); err != nil {
		return plan, err
	}
	if err := r.log.Return(back.Position); err != nil {
		return plan, err
	}
	return plan, r.openThread(r.ID())
}
