package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cairn/cairn/tools/snapshot"
)

const undoKey = "undo"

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
func (r *Record) undoable(change func() (keep bool, err error)) error {
	position, entries := r.log.Position(), r.journal.Len()
	back := undo{Position: position, Journal: entries}
	var last undo
	if r.Thread().Load(undoKey, &last) && last.Unfinished && last.Prompts == r.Prompts() {
		back = last
	}
	stored, _ := json.Marshal(back) // it is all numbers
	if err := r.dir.Put(context.Background(), wayBackKey(r.ID()), stored); err != nil {
		return fmt.Errorf("nothing was changed, because the way back could not be recorded: %w", err)
	}
	keep, err := change()
	if untouched := r.log.Position() == position && r.journal.Len() == entries; untouched || !keep && err == nil {
		return errors.Join(err, r.dir.Put(context.Background(), wayBackKey(r.ID()), nil))
	}
	back.Unfinished = err != nil
	return errors.Join(err, r.saveUndo(back))
}

func (r *Record) saveUndo(back undo) error {
	back.Prompts = r.Prompts()
	if err := r.Thread().Save(undoKey, back); err != nil {
		return err
	}
	return r.dir.Put(context.Background(), wayBackKey(r.ID()), nil)
}

// clearUp clears up after a process that was killed, and tells of a rewind that it cut short.
func (r *Record) clearUp() error {
	if err := r.journal.Recover(); err != nil {
		r.Warnings = append(r.Warnings, "What a killed cairn left could not be cleared up: "+err.Error())
	}
	stored, err := r.dir.Get(context.Background(), wayBackKey(r.ID()))
	var back undo
	if err != nil || json.Unmarshal(stored, &back) != nil {
		return nil // there is none, or none that can be used
	}
	r.Warnings = append(r.Warnings, "The last rewind was cut short. Run it again to finish it, or undo it.")
	back.Unfinished = true
	return errors.Join(r.answerOpenCalls(), r.saveUndo(back))
}

// Undo takes the last rewind back. If that overwrites anything, by force, it can be undone in turn.
func (r *Record) Undo(ctx context.Context, options snapshot.RestoreOptions) (plan snapshot.Plan, err error) {
	var back undo
	if !r.Thread().Load(undoKey, &back) {
		return plan, errors.New("there is no rewind to undo")
	}
	movedOn := r.Prompts() != back.Prompts
	if movedOn && !options.Force {
		return plan, ErrMovedOn
	}
	goBack := func() (overwrote bool, err error) {
		if plan, err = r.journal.Restore(ctx, back.Journal, options); err != nil {
			return false, err
		}
		if err := r.log.Return(back.Position); err != nil {
			return false, err
		}
		return movedOn || len(plan.Conflicts) > 0, r.openThread(r.ID())
	}
	if options.Force {
		err = r.undoable(goBack)
	} else {
		_, err = goBack() // wherever it stops, the same command again finishes it
	}
	r.settlePlan(context.WithoutCancel(ctx))
	return plan, err
}
