package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
)

var errChangedNow = errors.New("something else changed it just now")

// applier makes the changes of one transaction.
type applier struct {
	*Journal
	seen *survey
	temp string
}

// apply stops at the first error, since a later step might write through what that one was to replace.
func (j *Journal) apply(ctx context.Context, seen *survey, t transaction, progress func(done, total int)) error {
	a := applier{j, seen, t.Temp}
	backwards := slices.Clone(t.Changes)
	slices.Reverse(backwards)
	done := 0
	for _, pass := range []struct {
		changes []change
		needed  func(change) bool
		do      func(path string, c change) error
		// counts says whether the pass is the one that finishes a change.
		counts func(change) bool
	}{
		{t.Changes, change.needsOpening, openFolder, nil},
		{backwards, change.needsRemoving, a.remove, func(c change) bool { return !c.After.exists() }},
		{t.Changes, change.needsCreating, a.create, func(c change) bool { return c.After.Blob != "" }},
		{backwards, func(c change) bool { return c.After.isDir() }, setMode, func(change) bool { return true }},
	} {
		for _, c := range pass.changes {
			if !pass.needed(c) {
				continue
			}
			if err := errors.Join(ctx.Err(), j.checkpoint()); err != nil {
				return err
			}
			if err := pass.do(c.Path.under(seen.project), c); err != nil {
				return fmt.Errorf("%s could not be put in place: %w", c.Path, err)
			}
			if progress != nil && pass.counts != nil && pass.counts(c) {
				done++
				progress(done, len(t.Changes))
			}
		}
	}
	return nil
}

func (c change) needsOpening() bool { return c.Before.isDir() && c.Before.Mode&0o700 != 0o700 }

// needsRemoving reports something that a rename cannot replace.
func (c change) needsRemoving() bool {
	return c.Before.isDir() && !c.After.isDir() || c.Before.Blob != "" && c.After.Blob == ""
}

func (c change) needsCreating() bool {
	return c.After.isDir() && !c.Before.isDir() || c.After.Blob != ""
}

// openFolder makes a folder writable until setMode. If it is another user's, what is done in it will tell.
func openFolder(path string, c change) error {
	_ = sys.Chmod(path, c.Before.permissions()|0o700)
	return nil
}

func setMode(path string, c change) error {
	if at, _ := stampOf(path); at.Mode == c.After.Mode {
		return nil
	}
	return sys.Chmod(path, c.After.permissions())
}

// remove leaves a folder that holds anything of the user's.
func (a applier) remove(path string, c change) error {
	if !c.Before.isDir() {
		if err := a.checkUnchanged(path, c); err != nil {
			return err
		}
		return os.Remove(path)
	}
	err := sys.RemoveFolder(path)
	if !c.After.exists() && sys.IsNotEmpty(err) {
		return setMode(path, change{After: c.Before})
	}
	return err
}

// checkUnchanged refuses to replace a version of a file that has no copy, since it came after the survey.
func (a applier) checkUnchanged(path string, c change) error {
	now, err := stampOf(path)
	seen := a.seen.seen[c.Path].Stamp
	switch {
	case err != nil || now.Mode == 0:
		return err
	case now.Inode != seen.Inode:
		return errChangedNow
	case !seen.Linked && now != seen: // a change to another of its names touches a linked file
		return errChangedNow
	}
	return nil
}

func (a applier) create(path string, c change) error {
	if c.After.isDir() {
		return os.Mkdir(path, 0o700)
	}
	content, err := a.store.get(c.After.Blob)
	if err = errors.Join(err, a.checkUnchanged(path, c)); err != nil {
		return err
	}
	bothFiles := c.After.isFile() && c.Before.isFile()
	// A file that had these same hard links then is written in place, so that they stay one file.
	if bothFiles && c.After.Inode != 0 && c.After.Inode == c.Before.Inode {
		return overwrite(path, c, content)
	}
	err = a.replace(path, c, content)
	if bothFiles && sys.IsRenameBarred(err) {
		return overwrite(path, c, content)
	}
	return err
}

func (a applier) replace(path string, c change, content []byte) (err error) {
	temp := filepath.Join(filepath.Dir(path), a.temp)
	if c.After.isLink() {
		err = os.Symlink(string(content), temp)
	} else {
		err = sys.WriteNew(temp, content, c.After.permissions())
	}
	if err == nil && c.Before.isFile() && c.After.isFile() {
		// The access list is among the attributes, and setting it sets the mode.
		err = cmp.Or(sys.CopyAttributes(path, temp), sys.Chmod(temp, c.After.permissions()))
	}
	if err == nil {
		err = a.checkpoint()
	}
	if err == nil {
		err = a.checkUnchanged(path, c) // writing the copy took time, in which the user may have saved
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

func overwrite(path string, c change, content []byte) error {
	if c.Before.Mode&0o200 == 0 {
		_ = sys.Chmod(path, c.Before.permissions()|0o200) // the write reports a file that stays closed
	}
	old, err := files.ReadAll(path)
	if err == nil {
		err = files.Overwrite(path, old, content)
	}
	mode := c.After
	if err != nil {
		mode = c.Before
	}
	if at, _ := stampOf(path); at.Mode != mode.Mode {
		err = errors.Join(err, sys.Chmod(path, mode.permissions()))
	}
	return err
}
