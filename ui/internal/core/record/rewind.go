package record

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

// ErrNoPoint means that a step or a prompt does not exist, or has not begun.
var ErrNoPoint = errors.New("this conversation has not reached")

// Rewind says what to take back. Force overwrites what the user has changed since.
type Rewind struct{ Files, Chat, Force bool }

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

// KeptSteps returns the user's steps and checks that a rewind of the chat to before p carries over.
func (r *Record) KeptSteps(p Point) []todo.Step {
	mark, err := r.mark(p)
	if err != nil {
		return nil // Preview reports it
	}
	ctx, earlier := context.Background(), &agent.Memory{}
	_ = earlier.Append(ctx, r.ID(), r.load()[:mark.keep()]...) // memory takes anything
	thread, err := agent.OpenThread(ctx, earlier, r.ID())
	if err != nil {
		return nil
	}
	plan := todo.Load(thread)
	return plan.KeepUserEdits(r.Plan())
}

// Rewind goes back to just before p. Nothing is erased, so Undo can return, even after a kill.
// progress may be nil.
func (r *Record) Rewind(ctx context.Context, p Point, how Rewind, progress func(done, total int)) (plan snapshot.Plan, err error) {
	mark, err := r.mark(p)
	if err != nil {
		return plan, err
	}
	err = r.undoable(func() (_ bool, err error) {
		if how.Files {
			if plan, err = r.journal.Restore(ctx, mark.Journal, snapshot.RestoreOptions{Force: how.Force, Progress: progress}); err != nil {
				return false, err
			}
		}
		if how.Chat {
			return true, r.cut(mark)
		}
		return true, r.Thread().Append(agent.Message{Role: agent.RoleUser, Source: "rewind",
			Text: fmt.Sprintf("The user put the files back as they were before %s. Read them again before you rely on them.", p)})
	})
	r.settlePlan(context.WithoutCancel(ctx))
	return plan, err
}

// keep is how many records a rewind to the mark leaves. A step keeps its mark, since it is still in progress.
func (m Mark) keep() int {
	if m.Step != 0 {
		return m.record + 1
	}
	return m.record
}

// cut drops the chat from mark on, but not the user's edits of the plan.
func (r *Record) cut(mark Mark) error {
	later := r.Plan()
	if err := r.log.Rewind(mark.keep()); err != nil {
		return err
	}
	if err := r.openThread(r.ID()); err != nil {
		return err
	}
	if trial := r.Plan(); len(trial.KeepUserEdits(later)) > 0 {
		if _, err := todo.Edit(r.Thread(), func(plan *todo.Plan) error { plan.KeepUserEdits(later); return nil }); err != nil {
			return err
		}
	}
	for _, d := range r.Unsettled() { // the next run would merge again what has been taken back
		if err := r.Settle(d); err != nil {
			return err
		}
	}
	return r.answerOpenCalls()
}

// answerOpenCalls closes the calls that a cut left open, since a step can begin between the calls of one reply.
func (r *Record) answerOpenCalls() error {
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
