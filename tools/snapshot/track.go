package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Track runs do, once and whatever else goes wrong, and records what it changed: at paths, or
// anywhere in the project if paths is nil. Calls take turns, so that each owns its changes.
// After an error the entry, if one could be stored, only says what was left out.
func (j *Journal) Track(ctx context.Context, paths []string, do func()) (Entry, error) {
	ran := false
	once := func() { ran = true; do() }
	entry, err := Entry{Index: -1}, acquire(ctx, j.turn)
	if err == nil {
		defer func() { <-j.turn }()
		if paths == nil {
			entry, err = j.trackCommand(ctx, once)
		} else {
			entry, err = j.trackEdit(paths, once)
		}
	}
	if !ran {
		do()
	}
	if err == nil {
		return entry, nil
	}
	if entry = (Entry{Index: -1}); !errors.Is(err, ctx.Err()) {
		entry = j.enterGap(paths)
	}
	return entry, fmt.Errorf("this change cannot be rewound: %w", err)
}

// enterGap records that a call ran untracked, so that a later diff or restore can say so.
func (j *Journal) enterGap(paths []string) Entry {
	r := record{Skipped: []name{"(what commands changed)"}}
	if paths != nil {
		project, _ := j.project() // without it the paths stay absolute
		r.Skipped = nil
		for _, path := range paths {
			r.Skipped = append(r.Skipped, (&survey{project: project}).nameOf(path))
		}
	}
	if _, err := j.current(); err == nil && os.MkdirAll(j.dir, 0o700) == nil {
		if entry, err := j.enter(r); err == nil {
			return entry
		}
	}
	return Entry{Index: -1}
}

func (j *Journal) trackEdit(paths []string, do func()) (Entry, error) {
	before, err := j.newSurvey()
	if err != nil {
		return Entry{}, err
	}
	for _, path := range paths {
		folder, folderErr := resolve(filepath.Dir(path))
		target, targetErr := resolve(path)
		if err := errors.Join(folderErr, targetErr); err != nil {
			return Entry{}, err
		}
		// If path is a link, the edit may write through it or replace it.
		for _, path := range []string{filepath.Join(folder, filepath.Base(path)), target} {
			if _, err := before.look(before.nameOf(path)); err != nil {
				return Entry{}, err
			}
		}
	}
	p, err := j.announce(pending{Seen: before.seen})
	if err != nil {
		return Entry{}, err
	}
	defer j.finish(p)
	do()
	r, err := j.since(before.seen)
	if err != nil {
		return Entry{}, err
	}
	return j.enter(r)
}

// since returns what has changed at the paths that were seen.
func (j *Journal) since(seen map[name]sighting) (r record, err error) {
	after, err := j.newSurvey()
	if err != nil {
		return r, err
	}
	for _, path := range slices.Sorted(maps.Keys(seen)) {
		if _, err := after.look(path); err != nil {
			return r, err
		}
		if old, now := seen[path], after.seen[path]; old != now {
			r.note(path, old.State, now.State)
		}
	}
	return r, nil
}

func (j *Journal) trackCommand(ctx context.Context, do func()) (Entry, error) {
	if err := acquire(ctx, j.scanning); err != nil {
		return Entry{}, err
	}
	defer func() { <-j.scanning }()
	if err := j.refresh(ctx); err != nil {
		return Entry{}, err
	}
	before, begun := j.tree, time.Now()
	p, err := j.announce(pending{Tree: before, Begun: begun})
	if err != nil {
		return Entry{}, err
	}
	defer j.finish(p)
	do()
	after, err := j.scan(context.WithoutCancel(ctx), before.dirs(), before, false)
	if err != nil {
		return Entry{}, err
	}
	if !rulesDiffer(before, after) { // else the next refresh must find the change again
		j.tree = after
	}
	return j.enter(compare(before, after, begun))
}

// refresh brings the tree up to date, so that what the user changed is not laid to the next command.
func (j *Journal) refresh(ctx context.Context) error {
	if j.untrackable != nil {
		return j.untrackable
	}
	if j.tree == nil {
		j.cached = j.readCache()
		j.tree = j.cached
	}
	tree, err := j.scan(ctx, j.dirs, j.tree, false)
	// A new rule may be just what brings the project back under the limits.
	if j.tree != nil && (errors.Is(err, errTooMuch) || err == nil && rulesDiffer(j.tree, tree)) {
		tree, err = j.scan(ctx, j.dirs, j.tree, true)
	}
	if errors.Is(err, errTooMuch) {
		j.untrackable = err // finding out again would slow every command
	} else if err == nil {
		j.tree = tree
	}
	return err
}

// enter adds r to the journal, unless it is empty.
func (j *Journal) enter(r record) (Entry, error) {
	if r.empty() {
		return Entry{Index: -1}, nil
	}
	index, err := j.add(r)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Index: index, Skipped: sorted(r.Skipped)}
	for _, c := range ofFiles(r.Changes) {
		entry.Paths = append(entry.Paths, string(c.Path))
	}
	return entry, nil
}
