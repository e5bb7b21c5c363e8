package snapshot

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
)

// Content is what is at a path: a file, a link or a folder. The zero value is nothing.
type Content struct {
	// Mode is st_mode.
	Mode uint32 `json:"mode,omitempty"`
	// Blob names a file's bytes or a link's target among the snapshots.
	Blob string `json:"blob,omitempty"`
}

func (c Content) state() state   { return state{Mode: c.Mode, Blob: c.Blob} }
func (s state) content() Content { return Content{s.Mode, s.Blob} }

// Type returns the kind and the permissions.
func (c Content) Type() fs.FileMode {
	mode := fs.FileMode(c.Mode).Perm()
	switch {
	case c.state().isDir():
		return mode | fs.ModeDir
	case c.state().isLink():
		return mode | fs.ModeSymlink
	}
	return mode
}

// Paths returns the files among changes, each once and in order.
func Paths(changes []Change) (paths []string) {
	for _, c := range changes {
		if c.OfFile() {
			paths = append(paths, c.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Change is what happened to one path, which is named as in [File].
type Change struct {
	Path   string  `json:"path"`
	Before Content `json:"before,omitzero"`
	After  Content `json:"after,omitzero"`
}

// Reverse returns the change that takes c back.
func (c Change) Reverse() Change { return Change{c.Path, c.After, c.Before} }

// OfFile reports whether a file or a link is on either side, and not only a folder.
func (c Change) OfFile() bool { return c.Before.Blob != "" || c.After.Blob != "" }

// Changes returns the net change of the entries at indexes, sorted by path. A path that something
// else changed between two of them has a change for each stretch, oldest first.
func (j *Journal) Changes(indexes []int) ([]Change, error) {
	l, err := j.current()
	if err != nil {
		return nil, err
	}
	var changes []Change
	latest := map[name]int{}
	for _, index := range slices.Compact(slices.Sorted(slices.Values(indexes))) {
		records, err := l.from(index)
		if err != nil || len(records) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("the journal of file changes has no entry %d", index))
		}
		for _, c := range records[0].Changes {
			if c.Own != nil {
				c.Before = *c.Own
			}
			if i, seen := latest[c.Path]; seen && changes[i].After == c.Before.content() {
				changes[i].After = c.After.content()
				continue
			}
			latest[c.Path] = len(changes)
			changes = append(changes, Change{string(c.Path), c.Before.content(), c.After.content()})
		}
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Before == c.After })
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, nil
}

// Standing returns the indexes of the entries that are no restore, and that none has taken back.
func (j *Journal) Standing() (indexes []int) {
	l, _ := j.current() // Changes reports a journal that cannot be read
	for i := l.len() - 1; i >= l.pruned; i-- {
		if back := l.records[i-l.pruned].Back; back != nil {
			i = *back
		} else {
			indexes = append(indexes, i)
		}
	}
	slices.Reverse(indexes)
	return indexes
}

// Files returns the store that holds the contents of the journal's changes.
func (j *Journal) Files() *Store { return j.store }
