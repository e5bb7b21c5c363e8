package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
)

// MergeError means that a merge changed nothing, because these paths have been changed otherwise.
type MergeError struct{ Paths []string }

func (e *MergeError) Error() string { return "a conflict in " + strings.Join(e.Paths, ", ") }

// Rebase carries changes that were made elsewhere over to the project as it is now, and changes
// nothing. It returns those that merge, and a [MergeError] for the others.
func (j *Journal) Rebase(changes []Change) (rebased []Change, err error) {
	seen, err := j.newSurvey()
	if err != nil {
		return nil, err
	}
	var conflicts []name
	for _, c := range changes {
		if !filepath.IsLocal(c.Path) || !c.After.state().sound() {
			return nil, fmt.Errorf("the change to %q cannot be merged", c.Path)
		}
		now, err := seen.look(name(c.Path))
		if err != nil {
			return nil, err
		}
		merged, ok, err := j.store.Carry(c, now.content())
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", c.Path, err)
		case !ok:
			conflicts = append(conflicts, name(c.Path))
		case merged != now.content():
			rebased = append(rebased, Change{c.Path, now.content(), merged})
		}
	}
	if len(conflicts) > 0 {
		return rebased, &MergeError{sorted(conflicts)}
	}
	return rebased, nil
}

// Apply makes rebased changes as one entry, if none of their files has changed since. It happens
// whole or not at all, as a restore does. begin is told the entry's index before anything is changed.
func (j *Journal) Apply(ctx context.Context, changes []Change, begin func(index int) error) (Entry, error) {
	none := Entry{Index: -1}
	if err := acquire(ctx, j.turn); err != nil {
		return none, err
	}
	defer func() { <-j.turn }()
	unlock, err := j.lockOthersOut(ctx)
	if err != nil {
		return none, err
	}
	defer unlock()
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
		now, err := p.look(name(c.Path))
		if err != nil {
			return nil, err
		}
		t := &trail{first: c.After.state(), last: c.Before.state()}
		t.first.Inode = now.Inode // its other names get the change too, as from an edit
		p.trails[name(c.Path)] = t
	}
	for _, path := range slices.Sorted(maps.Keys(p.trails)) {
		if err := cmp.Or(ctx.Err(), p.consider(path)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// The most that [Journal.Creation] takes in.
const (
	mostCreatedFiles = 500
	mostCreatedBytes = MaxFileSize
)

// Creation returns the changes that would create all that is at an ignored path. ok is false for
// dependencies, caches, and what is too large.
func (j *Journal) Creation(path string) (changes []Change, ok bool) {
	seen, err := j.newSurvey()
	if err != nil || files.IsDependencies(filepath.Base(path)) || files.IsCache(name(path).under(seen.project)) {
		return nil, false
	}
	var size int64
	err = fs.WalkDir(os.DirFS(seen.project), path, func(path string, _ fs.DirEntry, walkErr error) error {
		now, err := seen.look(name(path))
		changes = append(changes, Change{Path: path, After: now.content()})
		size += seen.seen[name(path)].Stamp.Size
		if now.opaque() || len(changes) > mostCreatedFiles || size > mostCreatedBytes || filepath.Base(path) == ".git" {
			return errTooMuch
		}
		return cmp.Or(walkErr, err)
	})
	return changes, err == nil
}
