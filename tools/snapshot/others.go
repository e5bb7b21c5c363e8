package snapshot

import (
	"path/filepath"
	"slices"
	"time"
)

// disown takes out of r what other conversations, in any process, recorded while its call ran.
// Where it is not clear whose a change is, it stays, but a restore will not undo it unforced.
// exact says that the call wrote the paths itself, so that none of them is another's alone.
func (j *Journal) disown(r *record, begun time.Time, exact bool) {
	if len(r.Changes) == 0 || j.inCopy {
		return
	}
	theirs := j.othersChanges(begun)
	var own []change
	for _, c := range r.Changes {
		other, overlaps := theirs[c.Path]
		if overlaps && !exact && !other.Shared && other.Before.same(c.Before) && other.After.same(c.After) {
			continue
		}
		c.Shared = overlaps && !c.After.isDir()
		own = append(own, c)
	}
	r.Changes = own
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
		records = append(records, slices.DeleteFunc(l.records, func(r record) bool { return r.Ended.Before(begun) })...)
	}
	slices.SortStableFunc(records, func(a, b record) int { return a.Ended.Compare(b.Ended) })
	net := map[name]change{}
	for _, r := range records {
		for _, c := range r.Changes {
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
