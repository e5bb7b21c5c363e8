package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// ErrConflict means that a restore changed nothing, because of its [Plan.Conflicts].
var ErrConflict = errors.New("some of the files have been changed since by something other than cairn")

// Preview returns what [Journal.Restore] would do.
func (j *Journal) Preview(position int) (Plan, error) {
	p, err := j.plan(position)
	if err != nil {
		return Plan{}, err
	}
	return j.describe(p)
}

// Restore puts every path that the entries from position on have touched back as it was before them.
// It is an entry itself, which keeps all that it overwrites: to undo it, restore to the Len from before.
func (j *Journal) Restore(position int, force bool) (Plan, error) {
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	p, err := j.plan(position)
	if err != nil {
		return Plan{}, err
	}
	plan, err := j.describe(p)
	if err != nil {
		return plan, fmt.Errorf("a saved copy is missing or damaged, so nothing was changed: %w", err)
	}
	if len(plan.Conflicts) > 0 && !force {
		return plan, ErrConflict
	}
	if len(p.trails) == 0 {
		return plan, nil
	}
	call, err := j.announce(pending{Seen: p.seen})
	if err != nil {
		return plan, err
	}
	defer j.finish(call)
	applyErr := j.apply(p.project, p.changes())
	r, err := j.since(p.seen)
	if applyErr == nil {
		r.Back = &position
	}
	if err == nil {
		_, err = j.add(r)
	}
	return plan, errors.Join(applyErr, err)
}

// apply stops at the first error, since a later step might write through what that one was to replace.
func (j *Journal) apply(project string, changes []change) (err error) {
	blobs, err := start(j.store.git(context.Background(), "cat-file", "--batch"))
	if err != nil {
		return err
	}
	defer func() { err = blobs.end(err) }()
	backwards := slices.Clone(changes)
	slices.Reverse(backwards)
	for _, pass := range []struct {
		changes []change
		do      func(path string, c change) error
	}{
		{changes, unlock},
		{backwards, remove},
		{changes, func(path string, c change) error { return create(path, c, blobs) }},
		{backwards, relock},
	} {
		for _, c := range pass.changes {
			if err := pass.do(c.Path.under(project), c); err != nil {
				return fmt.Errorf("the restore stopped partway, at %s: %w", c.Path, err)
			}
		}
	}
	return nil
}

// unlock makes a folder writable until relock.
func unlock(path string, c change) error {
	if c.Before.isDir() && c.Before.Mode&0o700 != 0o700 {
		return unix.Chmod(path, c.Before.permissions()|0o700)
	}
	return nil
}

func relock(path string, c change) error {
	if c.After.isDir() {
		return unix.Chmod(path, c.After.permissions())
	}
	return nil
}

// remove takes away what a rename cannot replace. A folder that holds anything of the user's stays.
func remove(path string, c change) error {
	switch {
	case c.Before.isDir() && !c.After.isDir():
		err := unix.Rmdir(path)
		if !c.After.exists() && (errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST)) {
			return unix.Chmod(path, c.Before.permissions())
		}
		return err
	case c.Before.Blob != "" && c.After.Blob == "":
		return os.Remove(path)
	}
	return nil
}

func create(path string, c change, blobs *dialogue) error {
	if c.After.isDir() && !c.Before.isDir() {
		return os.Mkdir(path, 0o700)
	} else if c.After.Blob == "" {
		return nil
	}
	content, err := blobs.blob(c.After.Blob)
	if err != nil {
		return err
	}
	// A file that had these same hard links then is written in place, so that they stay one file.
	if c.After.isFile() && c.Before.isFile() && c.After.Inode != 0 && c.After.Inode == c.Before.Inode {
		if err := errors.Join(unix.Chmod(path, c.Before.permissions()|0o200), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
		return unix.Chmod(path, c.After.permissions())
	}
	temp := filepath.Join(filepath.Dir(path), ".cairn-"+rand.Text())
	if c.After.isLink() {
		err = os.Symlink(string(content), temp)
	} else if err = os.WriteFile(temp, content, 0o600); err == nil {
		err = unix.Chmod(temp, c.After.permissions())
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}
