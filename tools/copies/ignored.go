package copies

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/snapshot"
)

// An ignored folder up to this size is copied. A larger one shows through, or is reached through links.
const (
	maxCopiedFiles = 500
	maxCopiedBytes = 16 << 20
)

// bringUnsaved gives the copy something that has no snapshot: it is ignored, or too large.
func (c *Copy) bringUnsaved(want snapshot.Unsaved) error {
	from, to := filepath.Join(c.project, want.Path), filepath.Join(c.Root, want.Path)
	if filepath.Base(from) == ".git" {
		return c.bringGit(filepath.Dir(from))
	}
	if want.Ignored && files.IsCacheName(from) && (!c.InPlace || !holdsEnvironments(from)) {
		return files.RemoveAll(to) // Python would take a stale one for a file of the same size and second
	}
	original, small := listingOf(from)
	isBuild := want.Folder && (files.IsBuildName(from) || files.IsCache(from))
	switch {
	case isBuild && !small && !c.InPlace:
		return nil // it is made anew, since a build must not write through links
	case want.Folder && filepath.Dir(want.Path) == ".":
		c.note(&c.environments, from)
	}
	return c.bring(to, original, func() error {
		switch {
		case small, !want.Ignored:
			return c.copyAll(want.Path)
		case want.Folder && c.InPlace:
			return c.show(from)
		case want.Folder:
			return c.linkEach(want.Path)
		}
		return os.Symlink(c.originalOf(from), to)
	})
}

// holdsEnvironments reports a cache that could not be made again without the network.
func holdsEnvironments(path string) bool {
	return filepath.Base(path) == ".tox" || filepath.Base(path) == ".nox"
}

// bring makes the thing at path, unless neither it nor its original has changed since it was last made.
func (c *Copy) bring(path string, original uint64, create func() error) error {
	now, _ := listingOf(path)
	if last, known := c.brought.Load(path); known && last == [2]uint64{original, now} {
		return nil
	}
	if err := files.RemoveAll(path); err != nil {
		return err
	}
	// What cannot be read, or has just gone, is missed only by a check that then fails with the work too.
	if err := create(); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	now, _ = listingOf(path)
	c.brought.Store(path, [2]uint64{original, now})
	return nil
}

// listingOf returns a digest of the names, sizes and times at and below path. It stops once they are too much to copy.
func listingOf(path string) (digest uint64, small bool) {
	hash := fnv.New64a()
	count, size := 0, int64(0)
	err := filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			fmt.Fprintln(hash, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
			count++
			size += info.Size()
		}
		if count > maxCopiedFiles || size > maxCopiedBytes {
			return errors.ErrUnsupported
		}
		return nil
	})
	return hash.Sum64(), err == nil
}

// copyAll copies a path of the project with all below it, but for caches, sockets and the like.
func (c *Copy) copyAll(at string) error {
	return filepath.WalkDir(filepath.Join(c.project, at), func(from string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && files.IsCacheName(from):
			return fs.SkipDir
		case entry.Name() == ".git" && entry.IsDir():
			return cmp.Or(c.bringGit(filepath.Dir(from)), fs.SkipDir)
		case entry.Name() == ".git":
			return c.bringGit(filepath.Dir(from))
		case entry.IsDir():
			return os.Mkdir(c.placeOf(from), 0o755)
		case entry.Type().IsRegular():
			return copyFile(from, c.placeOf(from))
		case entry.Type() == fs.ModeSymlink:
			return c.copyLink(from)
		}
		return nil
	})
}

func (c *Copy) copyLink(from string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	at, _ := filepath.Rel(c.project, from) // both are absolute
	return os.Symlink(c.retarget(at, target), c.placeOf(from))
}

// linkEach makes a folder of links to what the original holds. Its own links are copied, so that
// the packages of a Node workspace lead into the copy.
func (c *Copy) linkEach(at string) error {
	folder := filepath.Join(c.project, at)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if err := os.Mkdir(c.placeOf(folder), 0o755); err != nil {
		return err
	}
	for _, entry := range entries {
		from := filepath.Join(folder, entry.Name())
		switch {
		case entry.Name() == ".git", entry.Name() == ".cache", strings.HasPrefix(entry.Name(), ".vite"), files.IsCacheName(from):
		case entry.Type() == fs.ModeSymlink:
			err = c.copyLink(from)
		case entry.IsDir() && (entry.Name() == ".bin" || strings.HasPrefix(entry.Name(), "@")):
			err = c.linkEach(filepath.Join(at, entry.Name()))
		default:
			err = os.Symlink(from, c.placeOf(from))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyFile keeps the permissions and the time. The system shares the blocks where it can.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(info.Mode().Perm()), target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
