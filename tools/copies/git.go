package copies

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
)

// What a copy takes from the git directory of the working tree, and from the one that its repository shares.
var (
	ownGitFiles    = []string{"HEAD", "index", "sharedindex.*", "config.worktree", "git-crypt"}
	sharedGitFiles = []string{"config", "packed-refs", "shallow", "refs", "reftable", "info"}
)

// surround gives a project that is a folder of a larger repository its place in that: what
// lies beside it, and git.
func (c *Copy) surround() error {
	if c.repository == "" && files.Repository(filepath.Dir(c.slot)) != "" {
		// The rules of a repository around the state folder are not this project's.
		return emptyGit(filepath.Join(c.slot, ".git"))
	}
	if c.repository == "" || c.repository == c.project {
		return nil
	}
	for inner := c.project; inner != c.repository; inner = filepath.Dir(inner) {
		entries, _ := os.ReadDir(filepath.Dir(inner)) // the project itself can be read
		for _, entry := range entries {
			beside := filepath.Join(filepath.Dir(inner), entry.Name())
			if beside == inner || entry.Name() == ".git" {
				continue
			}
			original, _ := os.Lstat(beside)
			if original == nil {
				continue
			}
			if c.InPlace && original.IsDir() {
				if err := c.show(beside); err != nil {
					return err
				}
				continue
			}
			err := c.bring(c.placeOf(beside), uint64(original.ModTime().UnixNano()), func() error { //nolint:gosec // it is only compared
				if original.Mode().IsRegular() && original.Size() <= maxCopiedBytes {
					return copyFile(beside, c.placeOf(beside))
				}
				return os.Symlink(c.originalOf(beside), c.placeOf(beside))
			})
			if err != nil {
				return err
			}
		}
	}
	return c.bringGit(c.repository)
}

// bringGit gives the copy of the working tree at top a repository of its own. That borrows the
// objects, and starts with the same branches and index, but without hooks or stash.
func (c *Copy) bringGit(top string) error {
	own, shared := files.GitDirs(top)
	var sources []string
	var original uint64
	for dir, patterns := range map[string][]string{own + "/": ownGitFiles, shared: sharedGitFiles} {
		for _, pattern := range patterns {
			names, _ := fs.Glob(os.DirFS(dir), pattern)
			for _, name := range names {
				digest, _ := listingOf(filepath.Join(dir, name))
				original += digest
				sources = append(sources, filepath.Join(dir, name))
			}
		}
	}
	git := filepath.Join(c.placeOf(top), ".git")
	return c.bring(git, original, func() error {
		if err := os.MkdirAll(filepath.Join(git, "objects", "info"), 0o700); err != nil {
			return err
		}
		for _, source := range sources {
			if err := copyGitFiles(source, filepath.Join(git, filepath.Base(source))); err != nil {
				return err
			}
		}
		return errors.Join(os.WriteFile(filepath.Join(git, "objects", "info", "alternates"), []byte(c.originalOf(shared)+"/objects\n"), 0o600),
			ownWorktree(git, "config"), ownWorktree(git, "config.worktree"))
	})
}

func copyGitFiles(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		target := to + strings.TrimPrefix(path, from)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o700)
		case strings.HasSuffix(path, "/refs/stash"), strings.HasSuffix(path, ".lock"):
			return nil
		}
		return copyFile(path, target)
	})
}

// ownWorktree overrules a config that names the real working tree, as a submodule's does.
func ownWorktree(git, config string) error {
	file, err := os.OpenFile(filepath.Join(git, config), os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprint(file, "\n[core]\n\tbare = false\n\tworktree = ..\n\tfsmonitor = false\n[gc]\n\tauto = 0\n")
	return errors.Join(err, file.Close())
}

func emptyGit(dir string) error {
	return errors.Join(os.MkdirAll(filepath.Join(dir, "objects"), 0o700), os.MkdirAll(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
}
