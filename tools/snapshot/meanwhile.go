package snapshot

import (
	"context"
	"slices"
	"time"
)

// watch is how things stood when the last call ended, while a command goes on in the background. The turn guards it.
type watch struct {
	tree  *node
	since time.Time
	// position is the journal's length at that time.
	position int
	running  func() bool
}

// CatchUp records what has changed since the last call, if a command was left running. It may be
// that command's doing or the user's, so it is nobody's work, and only a forced restore overwrites it.
func (j *Journal) CatchUp(ctx context.Context) error {
	if err := acquire(ctx, j.turn); err != nil {
		return err
	}
	defer func() { <-j.turn }()
	return j.catchUp(ctx)
}

func (j *Journal) catchUp(ctx context.Context) error {
	w := j.watch
	if w == nil {
		return nil
	}
	running, now := w.running(), time.Now()
	tree, err := j.scan(ctx, w.tree.dirs(), w.tree, newNames)
	if err != nil {
		return err
	}
	project, _ := j.project() // the scan has resolved it
	r := compare(project, w.tree, tree, w.since, "")
	r = record{Aside: j.withoutRecorded(r.all(), w.position), Meanwhile: true}
	if _, err := j.enter(r); err != nil {
		return err
	}
	j.watch = nil
	if running {
		j.watch = &watch{tree, now, j.Len(), w.running}
	}
	return nil
}

// withoutRecorded lets each change start from what the entries since position have left at its path.
func (j *Journal) withoutRecorded(changes []change, position int) []change {
	l, _ := j.current() // entering the rest reports a journal that cannot be read
	records, _ := l.from(position)
	left := map[name]state{}
	for _, r := range records {
		for _, c := range r.all() {
			left[c.Path] = c.After
		}
	}
	for i, c := range changes {
		if before, recorded := left[c.Path]; recorded {
			changes[i].Before = before
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.Before.same(c.After) })
}
