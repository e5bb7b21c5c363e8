package snapshot

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/cairn/cairn/tools/sys"
)

// lockOthersOut keeps the project's other conversations, in any process, from editing a file or ending a
// call until unlock. So what one of them changes is in its journal before another can see it.
func (j *Journal) lockOthersOut(ctx context.Context) (unlock func(), err error) {
	if j.inCopy {
		return func() {}, nil
	}
	if err := j.store.ready(); err != nil {
		return nil, err
	}
	return sys.LockFolder(ctx, j.dir)
}

// disown takes out of a command's record what other conversations recorded while it ran. Where it is not
// sure whose a change is, it stays for a restore that is forced, but is not counted as this conversation's.
func (j *Journal) disown(r *record, begun time.Time) {
	if len(r.Changes)+len(r.Aside) == 0 || j.inCopy {
		return
	}
	theirs := j.othersChanges(begun)
	r.Changes, r.Aside = j.ownOf(r.Changes, theirs), j.ownOf(r.Aside, theirs)
}

func (j *Journal) ownOf(changes []change, theirs map[name]change) (own []change) {
	for _, c := range changes {
		other, overlaps := theirs[c.Path]
		if overlaps && !other.Shared && other.Before.same(c.Before) && other.After.same(c.After) {
			continue
		}
		if overlaps && !c.After.isDir() {
			c.Shared, c.Own = true, j.withOthersPart(c, other)
		}
		own = append(own, c)
	}
	return own
}

// withOthersPart returns what c began with, after the other's change. If git cannot part the two, all is the other's.
func (j *Journal) withOthersPart(c, other change) *state {
	without, ok, _ := j.store.Carry(Change{Before: other.Before.content(), After: other.After.content()}, c.Before.content())
	if !ok {
		return &c.After
	}
	return new(without.state())
}

// othersChanges returns the net change to each path of the other conversations' calls that ended
// after begun. It is Shared unless file tools and restores made all of it.
func (j *Journal) othersChanges(begun time.Time) map[name]change {
	journals, _ := j.listing(logSuffix) // this conversation's own append would fail too
	var records []record
	for _, info := range journals {
		path := filepath.Join(j.dir, info.Name())
		if path == j.file(j.conversation, logSuffix) || info.ModTime().Before(begun.Add(-coarsestTick)) {
			continue
		}
		l, _ := readLog(path)
		records = append(records, slices.DeleteFunc(l.records, func(r record) bool { return r.Ended.Before(begun) || r.Meanwhile })...)
	}
	slices.SortStableFunc(records, func(a, b record) int { return a.Ended.Compare(b.Ended) })
	net := map[name]change{}
	for _, r := range records {
		for _, c := range r.all() {
			c.Shared = !r.Exact
			if earlier, found := net[c.Path]; found {
				c.Shared = c.Shared || earlier.Shared || !earlier.After.same(c.Before)
				c.Before = earlier.Before
			}
			net[c.Path] = c
		}
	}
	return net
}
