package parallel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

// mostTries is how often a merge is worked out while its files keep changing.
const mostTries = 3

// Merger brings deliveries into the project, one at a time.
type Merger struct {
	Ledger *ledger.Ledger
	Try    proof.Try

	merging sync.Mutex // held through a merge and its check
}

// Terms are what one merge is held to.
type Terms struct {
	// Step has the check, and the id 0 for the whole prompt.
	Step todo.Step
	// Ready, unless it is nil, is closed once nobody else works in the project.
	Ready <-chan struct{}
	// Allowed says why there may be no merge now, if there may not.
	Allowed func() error
	// Complete runs the check in the project, once the work is there.
	Complete func(context.Context) error
}

// AppliedError means that the work is in the project, and stays there, but its check has not passed there.
type AppliedError struct{ error }

func (e AppliedError) Unwrap() error { return e.error }

// Merge merges a delivery into a copy of the project as it is now, checks it there, and applies it if
// those files have not changed meanwhile. After any error but an [AppliedError] the project is as it was.
// If ctx ends first, the delivery stays [Pending]. It notes in d what it leaves out.
func (m *Merger) Merge(ctx context.Context, run *agent.Run, d *Delivery, terms Terms) (err error) {
	if err := addPending(m.Ledger.Thread, *d); err != nil {
		return err
	}
	if terms.Ready != nil {
		select {
		case <-terms.Ready:
		case <-ctx.Done():
		}
	}
	m.merging.Lock()
	defer m.merging.Unlock()
	defer func() {
		if err == nil || ctx.Err() == nil {
			err = errors.Join(err, RemovePending(m.Ledger.Thread, *d))
		}
	}()
	if d.Entry == nil { // otherwise a kill came after it was applied
		if err := m.bringIn(ctx, run, d, terms); err != nil {
			return err
		}
	}
	if err := terms.Complete(ctx); err != nil {
		return AppliedError{err}
	}
	return nil
}

func (m *Merger) bringIn(ctx context.Context, run *agent.Run, d *Delivery, terms Terms) (err error) {
	for range mostTries {
		if err := cmp.Or(ctx.Err(), terms.Allowed()); err != nil {
			return err
		}
		var changes []snapshot.Change
		if changes, err = m.tryAside(ctx, d, terms.Step.Check); err != nil {
			return err
		}
		if err := terms.Allowed(); err != nil { // the check has taken time
			return err
		}
		if err = m.apply(ctx, run, d, terms.Step, changes); !errors.As(err, new(*snapshot.MergeError)) {
			return err
		}
	}
	return notMerged(err)
}

func notMerged(cause error) error {
	return notice.New("its work could not be merged into the project as it is now: %w", cause)
}

// tryAside returns the changes that merge a delivery into the project as it is now, if the check passes on that.
func (m *Merger) tryAside(ctx context.Context, d *Delivery, check string) ([]snapshot.Change, error) {
	now := m.Ledger.Versions.Look(ctx)
	changes, err := m.Ledger.Journal.Rebase(d.Changes)
	conflict, conflicts := errors.AsType[*snapshot.MergeError](err)
	switch {
	case err != nil && (!conflicts || check == ""), now.Err != nil:
		return nil, notMerged(cmp.Or(err, now.Err))
	case conflicts:
		if !m.checkWrites(ctx, check, now.Tree.After(changes), conflict.Paths) {
			return nil, notMerged(err)
		}
		d.Changes = slices.DeleteFunc(d.Changes, func(c snapshot.Change) bool { return slices.Contains(conflict.Paths, c.Path) })
		return changes, nil
	case check == "" || now.Version == d.Base:
		return changes, nil
	}
	trial, err := m.Try(ctx, check, now.Tree.After(changes))
	if err != nil || trial.Passed || m.cannotPassAside(ctx, check, *d) {
		return changes, ctx.Err() // the check in the project has the last word
	}
	return nil, cmp.Or[error](ctx.Err(), notice.New("the check passed in its copy, but not on the merged project:\n%s", trial.Output))
}

// checkWrites reports whether a check passes on a tree that lacks some files, and makes them. They are then its output, and nobody's work.
func (m *Merger) checkWrites(ctx context.Context, check string, tree snapshot.Tree, paths []string) bool {
	var removals []snapshot.Change
	for _, path := range paths {
		removals = append(removals, snapshot.Change{Path: path})
	}
	trial, err := m.Try(ctx, check, tree.After(removals))
	return err == nil && trial.Passed && !slices.ContainsFunc(paths, func(path string) bool { return !slices.Contains(trial.Wrote, path) })
}

// cannotPassAside reports a check that fails in such a run even on the files that it has passed on, as one that needs the network does.
func (m *Merger) cannotPassAside(ctx context.Context, check string, d Delivery) bool {
	if d.tree.Version() == 0 {
		return false
	}
	trial, err := m.Try(ctx, check, d.tree)
	return err != nil || !trial.Passed
}

func (m *Merger) apply(ctx context.Context, run *agent.Run, d *Delivery, step todo.Step, changes []snapshot.Change) error {
	l := m.Ledger
	entry, err := l.Journal.Apply(ctx, changes, func(index int) error {
		begun := *d
		begun.Entry = &index
		if step.ID != 0 && len(l.Work.Entries(ledger.Point{Step: step.ID})) == 0 {
			// The step begins at its merge, so that a rewind to it keeps the steps that were merged before.
			return errors.Join(l.Points.MarkStep(step), addPending(l.Thread, begun))
		}
		return addPending(l.Thread, begun)
	})
	if err != nil || entry.Index < 0 {
		return errors.Join(err, addPending(l.Thread, *d))
	}
	return errors.Join(l.Tracker.Own(run, entry, d.Step), l.Failures.NoteMerge(entry.Index, d.SinceFailure))
}

// Recover makes a ledger true of the merges that a kill cut short.
func Recover(l *ledger.Ledger) (err error) {
	for _, d := range Pending(l.Thread) {
		switch {
		case d.Entry == nil:
		case *d.Entry >= l.Journal.Len():
			d.Entry = nil
			err = errors.Join(err, addPending(l.Thread, d))
		case !slices.Contains(l.Work.Entries(ledger.Point{Prompt: l.Points.Prompts()}), *d.Entry):
			err = errors.Join(err, l.Work.Assign(*d.Entry, d.Step), l.Failures.NoteMerge(*d.Entry, d.SinceFailure))
		}
	}
	return err
}
