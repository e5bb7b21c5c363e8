package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/snapshot"
)

// Rewind says what to take back. Force overwrites what the user has changed since.
type Rewind struct{ Files, Chat, Force bool }

// Rewinder takes a conversation back to a point, and undoes that. Nothing else may be at work on it meanwhile.
type Rewinder struct {
	record  *Record
	thread  *agent.Thread
	journal *snapshot.Journal
	points  *ledger.Points
}

// Rewinder returns the way back.
func (r *Record) Rewinder() Rewinder {
	return Rewinder{r, r.Thread, r.Ledger.Journal, r.Ledger.Points}
}

// Preview is what a rewind would do.
type Preview struct {
	snapshot.Plan
	// KeptSteps are the user's steps and checks that a rewind of the chat carries over.
	KeptSteps []todo.Step
}

// Preview returns what a rewind to before p would do.
func (w Rewinder) Preview(p ledger.Point) (Preview, error) {
	mark, err := w.points.Find(w.record.load(), p)
	if err = cmp.Or(err, w.journal.CatchUp(context.Background())); err != nil {
		return Preview{}, err
	}
	plan, err := w.journal.Preview(mark.Journal)
	return Preview{plan, w.KeptSteps(p)}, err
}

// KeptSteps is that part of the preview alone, which reads no file.
func (w Rewinder) KeptSteps(p ledger.Point) []todo.Step {
	records := w.record.load()
	mark, err := w.points.Find(records, p)
	if err != nil {
		return nil // the rewind reports it
	}
	ctx, earlier := context.Background(), &agent.Memory{}
	_ = earlier.Append(ctx, w.thread.ID(), records[:mark.Kept]...) // memory takes anything
	thread, err := agent.OpenThread(ctx, earlier, w.thread.ID())
	if err != nil {
		return nil
	}
	plan := todo.Load(thread)
	return plan.KeepUserEdits(w.record.Plan())
}

// Rewind goes back to just before p. Nothing is erased, so Undo can return, even after a kill.
// progress may be nil.
func (w Rewinder) Rewind(ctx context.Context, p ledger.Point, how Rewind, progress func(done, total int)) (plan snapshot.Plan, err error) {
	mark, err := w.points.Find(w.record.load(), p)
	if err = cmp.Or(err, w.journal.CatchUp(ctx)); err != nil {
		return plan, err
	}
	err = w.undoable(func() (_ bool, err error) {
		if how.Files {
			if plan, err = w.journal.Restore(ctx, mark.Journal, snapshot.RestoreOptions{Force: how.Force, Progress: progress}); err != nil {
				return false, err
			}
		}
		if how.Chat {
			return true, w.cut(mark)
		}
		return true, w.thread.Append(agent.Message{Role: agent.RoleUser, Source: "rewind",
			Text: fmt.Sprintf("The user put the files back as they were before %s. Read them again before you rely on them.", p)})
	})
	w.record.Refresh(context.WithoutCancel(ctx))
	return plan, err
}

// cut drops the chat from mark on, but not the user's edits of the plan, nor the verdicts on what came before.
func (w Rewinder) cut(mark ledger.Mark) error {
	later := w.record.Plan()
	if err := w.record.log.Rewind(mark.Kept); err != nil {
		return err
	}
	if err := w.thread.Reload(context.Background()); err != nil {
		return err
	}
	_, _, err := todo.Amend(w.thread, func(plan *todo.Plan) {
		plan.KeepUserEdits(later)
		plan.KeepVerdicts(later, mark.Journal)
	})
	for _, d := range parallel.Pending(w.thread) { // the next run would merge again what has been taken back
		err = errors.Join(err, parallel.RemovePending(w.thread, d))
	}
	return errors.Join(err, w.answerOpenCalls())
}

// answerOpenCalls closes the calls that a cut left open, since a step can begin between the calls of one reply.
func (w Rewinder) answerOpenCalls() error {
	messages := w.thread.Messages()
	var unanswered []agent.Message
	for _, call := range lastCalls(messages) {
		if !slices.ContainsFunc(messages, func(m agent.Message) bool { return m.CallID == call.ID }) {
			unanswered = append(unanswered, agent.Message{Role: agent.RoleTool, CallID: call.ID, Title: "rewound", Failed: true,
				Text: "Error: the user rewound to before this call."})
		}
	}
	return w.thread.Append(unanswered...)
}
