package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// MergeError means that a merge changed nothing, because these paths have been changed otherwise.
type MergeError struct{ Paths []string }

func (e *MergeError) Error() string { return "a conflict in " + strings.Join(e.Paths, ", ") }

// Merge makes changes that were made to a copy of the project, three ways, as one entry. It happens
// whole or not at all, as a restore does. begin is told the entry's index before anything is changed.
func (j *Journal) Merge(ctx context.Context, changes []Change, begin func(index int) error) (Entry, error) {
	none := Entry{Index: -1}
	if err := acquire(ctx, j.turn); err != nil {
		return none, err
	}
	defer func() { <-j.turn }()
	p, err := j.planMerge(ctx, changes)
	if err != nil {
		return none, err
	}
	if blocked := sorted(slices.Concat(p.conflicts, p.skipped)); len(blocked) > 0 {
		return none, &MergeError{blocked}
	}
	r := record{Changes: p.changes()}
	if r.empty() {
		return none, nil
	}
	if err := begin(j.Len()); err != nil {
		return none, err
	}
	index, err := j.commit(ctx, p.survey, r, nil)
	if err != nil {
		return none, err
	}
	return r.entry(index), nil
}

// planMerge has the planner of restores lead each path from what is there to the merged content.
func (j *Journal) planMerge(ctx context.Context, changes []Change) (*planner, error) {
	seen, err := j.newSurvey()
	if err != nil {
		return nil, err
	}
	p := &planner{survey: seen, trails: map[name]*trail{}, targets: map[name]state{}}
	for _, c := range changes {
		if !filepath.IsLocal(c.Path) || !c.After.state().sound() {
			return nil, fmt.Errorf("the change to %q cannot be merged", c.Path)
		}
		now, err := p.look(name(c.Path))
		if err != nil {
			return nil, err
		}
		merged, ok, err := j.store.Carry(c, now.content())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Path, err)
		}
		t := &trail{first: c.After.state(), last: c.Before.state()}
		if ok {
			t = &trail{first: merged.state(), last: now}
			t.first.Inode = now.Inode // its other names get the change too, as from an edit
		}
		p.trails[name(c.Path)] = t
	}
	for _, path := range slices.Sorted(maps.Keys(p.trails)) {
		if err := cmp.Or(ctx.Err(), p.consider(path)); err != nil {
			return nil, err
		}
	}
	return p, nil
}
