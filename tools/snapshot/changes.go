package snapshot

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cairn/cairn/tools/internal/files"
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

// Read returns a file's bytes or a link's target. A folder has none.
func (j *Journal) Read(c Content) ([]byte, error) {
	if c.Blob == "" {
		return nil, nil
	}
	if !c.state().sound() {
		return nil, errDamaged
	}
	return j.store.get(c.Blob)
}

// Store keeps data among the snapshots, for a day unless an entry comes to need it.
func (j *Journal) Store(mode uint32, data []byte) (Content, error) {
	if err := j.store.ready(); err != nil {
		return Content{}, err
	}
	blob, err := j.store.put("blob", data)
	return Content{mode, blob}, err
}

// Carry makes a change to a content that may have been changed otherwise since. ok is false if the two conflict.
func (j *Journal) Carry(c Change, onto Content) (result Content, ok bool, err error) {
	switch {
	case onto == c.Before || onto == c.After:
		return c.After, true, nil
	case !onto.state().isFile() || !c.After.state().isFile() || onto.Blob == "":
		return onto, false, nil
	}
	mode := onto.Mode
	if c.Before.Mode != c.After.Mode {
		mode = c.After.Mode
	}
	switch {
	case onto.Blob == c.After.Blob || onto.Blob == c.Before.Blob:
		return Content{mode, c.After.Blob}, true, nil
	case c.Before.Blob == c.After.Blob:
		return Content{mode, onto.Blob}, true, nil
	case !c.Before.state().isFile():
		return onto, false, nil
	}
	texts, err := j.texts(c.Before, onto, c.After)
	if err != nil {
		return onto, false, err
	}
	merged, ok := files.MergeText(texts[0], texts[1], texts[2])
	if !ok {
		return onto, false, nil
	}
	result, err = j.Store(mode, []byte(merged))
	return result, err == nil, err
}

func (j *Journal) texts(contents ...Content) (texts []string, err error) {
	for _, c := range contents {
		data, err := j.Read(c)
		if err != nil {
			return nil, err
		}
		texts = append(texts, string(data))
	}
	return texts, nil
}

// Hunk is one run of lines in a change.
type Hunk struct {
	// OldAt and NewAt are the offsets of Old in the file before the change, and of New in the file after it.
	OldAt, NewAt int
	Old, New     string
}

// Part returns the part of a change to a file that consists of the hunks that pick chooses. It ends
// where c does, so that taking it back leaves the other hunks in place.
func (j *Journal) Part(c Change, pick func(Hunk) bool) (Change, error) {
	texts, err := j.texts(c.Before, c.After)
	if err != nil {
		return c, err
	}
	hunks := files.Hunks(texts[0], texts[1])
	var others []files.Hunk
	grown := 0
	for _, h := range hunks {
		if !pick(Hunk{h.Start, h.Start + grown, h.Old, h.New}) {
			others = append(others, h)
		}
		grown += len(h.New) - len(h.Old)
	}
	switch len(others) {
	case 0:
	case len(hunks):
		c.Before = c.After
	default:
		c.Before, err = j.Store(c.Before.Mode, []byte(files.Patch(texts[0], others)))
	}
	return c, err
}
