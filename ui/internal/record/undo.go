package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/snapshot"
)

const undoKey ledger.Key[undo] = "undo"

// ErrMovedOn means that an undo would also take back prompts that came after the rewind.
var ErrMovedOn = errors.New("the conversation has gone on since the rewind, and an undo takes that work back too")

// undo is the state before the last rewind.
type undo struct {
	Position int `json:"position"`
	Journal  int `json:"journal"`
	// Prompts is how many there were after it.
	Prompts int `json:"prompts"`
	// Unfinished marks a rewind that stopped partway. The next one shares its way back.
	Unfinished bool `json:"unfinished,omitempty"`
}

// wayBackKey holds the undo of a rewind that is going on. It cannot be in the thread, which the rewind cuts.
func wayBackKey(id string) string { return "rewinding:" + id }

// undoable stores the way back, and then calls change, which says whether it is worth keeping.
func (w Rewinder) undoable(change func() (keep bool, err error)) error {
	position, entries := w.record.log.Position(), w.journal.Len()
	back := undo{Position: position, Journal: entries}
	last, found := undoKey.Find(w.thread)
	if found && last.Unfinished && last.Prompts == w.points.Prompts() {
		back = last
	}
	stored, _ := json.Marshal(back) // it is all numbers
	if err := w.record.dir.Put(context.Background(), wayBackKey(w.thread.ID()), stored); err != nil {
		return fmt.Errorf("nothing was changed, because the way back could not be recorded: %w", err)
	}
	keep, err := change()
	if untouched := w.record.log.Position() == position && w.journal.Len() == entries; untouched || !keep && err == nil {
		return errors.Join(err, w.record.dir.Put(context.Background(), wayBackKey(w.thread.ID()), nil))
	}
	back.Unfinished = err != nil
	return errors.Join(err, w.saveUndo(back))
}

func (w Rewinder) saveUndo(back undo) error {
	back.Prompts = w.points.Prompts()
	if err := undoKey.Set(w.thread, back); err != nil {
		return err
	}
	return w.record.dir.Put(context.Background(), wayBackKey(w.thread.ID()), nil)
}

// clearUp clears up after a process that was killed, and tells of a rewind that it cut short.
func (w Rewinder) clearUp() error {
	if err := w.journal.Recover(); err != nil {
		w.record.Warnings = append(w.record.Warnings, "What a killed cairn left could not be cleared up: "+err.Error())
	}
	stored, err := w.record.dir.Get(context.Background(), wayBackKey(w.thread.ID()))
	var back undo
	if err != nil || json.Unmarshal(stored, &back) != nil {
		return nil // there is none, or none that can be used
	}
	w.record.Warnings = append(w.record.Warnings, "The last rewind was cut short. Run it again to finish it, or undo it.")
	back.Unfinished = true
	return errors.Join(w.answerOpenCalls(), w.saveUndo(back))
}

// Undo takes the last rewind back. If that overwrites anything, by force, it can be undone in turn.
func (w Rewinder) Undo(ctx context.Context, options snapshot.RestoreOptions) (plan snapshot.Plan, err error) {
	back, found := undoKey.Find(w.thread)
	if !found {
		return plan, errors.New("there is no rewind to undo")
	}
	movedOn := w.points.Prompts() != back.Prompts
	if movedOn && !options.Force {
		return plan, ErrMovedOn
	}
	goBack := func() (overwrote bool, err error) {
		if plan, err = w.journal.Restore(ctx, back.Journal, options); err != nil {
			return false, err
		}
		if err := w.record.log.Return(back.Position); err != nil {
			return false, err
		}
		return movedOn || len(plan.Conflicts) > 0, w.thread.Reload(context.Background())
	}
	if options.Force {
		err = w.undoable(goBack)
	} else {
		_, err = goBack() // wherever it stops, the same command again finishes it
	}
	w.record.Refresh(context.WithoutCancel(ctx))
	return plan, err
}
