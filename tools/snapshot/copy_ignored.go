package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// An ignored folder up to this size is copied. A larger one is reached through links.
const (
	maxCopiedFiles = 500
	maxCopiedBytes = 16 << 20
)

// buildFolders are made anew in a copy if they are large, since a build must not write through links.
var buildFolders = strings.Fields("target build _build dist out obj bin coverage htmlcov tmp .build .cache .gradle .next .nuxt .svelte-kit .vite zig-out .zig-cache")

// bringUnsaved gives the copy something that has no snapshot: it is ignored, or too large.
func (f *filler) bringUnsaved(at string, want *node) error {
	from, to := filepath.Join(f.project, at), filepath.Join(f.Root, at)
	if want.Name == ".git" {
		return f.bringGit(filepath.Dir(from))
	}
	if want.Ignored && isCacheName(at) {
		return removeAll(to) // Python would take a stale one for a file of the same size and second
	}
	original, small := listingOf(from)
	isBuild := slices.Contains(buildFolders, want.Name) || isCache(from)
	if !small && want.State.isDir() && isBuild {
		return nil
	}
	return f.bring(to, original, func() error {
		switch {
		case small, !want.Ignored:
			return f.copyAll(at)
		case want.State.isDir():
			return f.linkEach(at)
		}
		return os.Symlink(from, to)
	})
}

// bring makes the thing at path, unless neither it nor its original has changed since it was last made.
func (c *Copy) bring(path string, original uint64, create func() error) error {
	now, _ := listingOf(path)
	if last, known := c.brought.Load(path); known && last == [2]uint64{original, now} {
		return nil
	}
	if err := removeAll(path); err != nil {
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
			return errTooMuch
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
		case entry.IsDir() && isCacheName(from):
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
		case entry.Name() == ".git", entry.Name() == ".cache", strings.HasPrefix(entry.Name(), ".vite"), isCacheName(from):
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

func (c *Copy) environment(tree Tree) []string {
	env := []string{"TMPDIR=" + c.Temp, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.slot)}
	if paths := c.pythonPath(tree); len(paths) > 0 {
		env = append(env, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
	}
	return env
}

// pythonPath puts the copy's packages before those that an editable install finds in the project.
func (c *Copy) pythonPath(tree Tree) (paths []string) {
	environments := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, child := range tree.root.Children {
		if child.Ignored || child.child("pyvenv.cfg") != nil {
			environments = append(environments, filepath.Join(c.project, child.Name))
		}
	}
	inProject := regexp.MustCompile(regexp.QuoteMeta(c.project) + `(?:/[^'"\r\n]*)?['"\r\n]`)
	for _, environment := range slices.DeleteFunc(environments, func(dir string) bool { return dir == "" }) {
		root := os.DirFS(environment)
		lists, _ := fs.Glob(root, "lib/python*/site-packages/*.pth")
		finders, _ := fs.Glob(root, "lib/python*/site-packages/__editable__*finder.py")
		for _, file := range slices.Concat(lists, finders) {
			text, _ := fs.ReadFile(root, file) // Python cannot read it either
			for _, match := range inProject.FindAllString(string(text)+"\n", -1) {
				path := match[:len(match)-1]
				if filepath.Ext(file) == ".py" { // a finder names each package, not the folder that holds it
					path = filepath.Dir(path)
				}
				if within(c.project, path) {
					paths = append(paths, c.placeOf(path))
				}
			}
		}
	}
	for _, path := range filepath.SplitList(os.Getenv("PYTHONPATH")) {
		if within(c.project, path) {
			path = c.placeOf(path)
		}
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}
