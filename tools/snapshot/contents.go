package snapshot

import (
	"context"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/internal/files"
)

// Read returns a file's bytes or a link's target. A folder has none.
func (s *Store) Read(c Content) ([]byte, error) {
	if c.Blob == "" {
		return nil, nil
	}
	if !c.state().sound() {
		return nil, errDamaged
	}
	return s.get(c.Blob)
}

// Texts reads the two sides of a change.
func (s *Store) Texts(c Change) (before, after string, err error) {
	old, err := s.Read(c.Before)
	if err != nil {
		return "", "", err
	}
	now, err := s.Read(c.After)
	return string(old), string(now), err
}

// Put keeps data, for a day unless an entry of a journal comes to need it.
func (s *Store) Put(mode uint32, data []byte) (Content, error) {
	if err := s.ready(); err != nil {
		return Content{}, err
	}
	blob, err := s.put("blob", data)
	return Content{mode, blob}, err
}

// Save is Put for what is at an absolute path. A file that cannot be read, or is over [MaxFileSize], gets no Blob.
func (s *Store) Save(path string) (Content, error) {
	if err := s.ready(); err != nil {
		return Content{}, err
	}
	at, err := stampOf(path)
	if err != nil {
		return Content{}, err
	}
	saved, err := s.save(path, at)
	return saved.content(), err
}

// Carry makes a change to a content that may have been changed otherwise since. ok is false if git finds that the two conflict.
func (s *Store) Carry(c Change, onto Content) (result Content, ok bool, err error) {
	switch {
	case onto == c.Before || onto == c.After:
		return c.After, true, nil
	case c.Before == c.After:
		return onto, true, nil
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
	base, theirs, err := s.Texts(c)
	if err != nil {
		return onto, false, err
	}
	ours, err := s.Read(onto)
	if err != nil {
		return onto, false, err
	}
	merged, ok, err := git.MergeFile(context.Background(), []byte(base), ours, []byte(theirs))
	if !ok {
		return onto, false, err
	}
	result, err = s.Put(mode, merged)
	return result, err == nil, err
}

// Hunk is one run of lines in a change.
type Hunk struct {
	// OldAt and NewAt are the offsets of Old in the file before the change, and of New in the file after it.
	OldAt, NewAt int
	Old, New     string
}

// Hunks returns what turns before into after, in order.
func Hunks(before, after string) (hunks []Hunk) {
	grown := 0
	for _, h := range files.Hunks(before, after) {
		hunks = append(hunks, Hunk{h.Start, h.Start + grown, h.Old, h.New})
		grown += len(h.New) - len(h.Old)
	}
	return hunks
}

// Part returns the part of a change to a file that consists of the hunks that pick chooses. It ends
// where c does, so that taking it back leaves the other hunks in place.
func (s *Store) Part(c Change, pick func(Hunk) bool) (Change, error) {
	before, after, err := s.Texts(c)
	if err != nil {
		return c, err
	}
	hunks := Hunks(before, after)
	var others []files.Hunk
	for _, h := range hunks {
		if !pick(h) {
			others = append(others, files.Hunk{Start: h.OldAt, Old: h.Old, New: h.New})
		}
	}
	switch len(others) {
	case 0:
	case len(hunks):
		c.Before = c.After
	default:
		c.Before, err = s.Put(c.Before.Mode, []byte(files.Patch(before, others)))
	}
	return c, err
}
