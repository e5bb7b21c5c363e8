package commit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/program"
	"github.com/cairn/cairn/tools/snapshot"
)

// Repository is the working tree that a project lies in. Its git runs with the user's own settings.
type Repository struct {
	files *snapshot.Journal
	// top is the working tree, prefix the project's path within it, and dir the git directory.
	top, prefix, dir string
}

// Open fails for a project that is in no repository, or in one that cannot take a commit now.
func Open(ctx context.Context, project string, files *snapshot.Journal) (*Repository, error) {
	r := &Repository{files: files, top: project}
	out, err := r.git(ctx, "", "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix")
	places := strings.Split(out, "\n")
	if err != nil || len(places) < 3 {
		return nil, fmt.Errorf("this folder is in no git repository that can be used: %w", cmp.Or(err, errors.ErrUnsupported))
	}
	r.top, r.dir, r.prefix = places[0], places[1], places[2]
	for file, what := range map[string]string{"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"} {
		if _, err := os.Stat(filepath.Join(r.dir, file)); err == nil {
			return nil, fmt.Errorf("a %s is going on, which a commit would end. Finish it or abort it first", what)
		}
	}
	return r, nil
}

func (r *Repository) git(ctx context.Context, input string, args ...string) (string, error) {
	return r.gitWith(ctx, nil, input, args...)
}

func (r *Repository) gitWith(ctx context.Context, env []string, input string, args ...string) (string, error) {
	cmd := program.Command(ctx, "git", args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env = r.top, append(os.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that git removes its locks
	cmd.WaitDelay = stopWait
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if words := strings.TrimSpace(stderr.String()); words != "" {
			return stdout.String(), fmt.Errorf("git %s: %s", args[0], words)
		}
		return stdout.String(), fmt.Errorf("git %s: %w", args[0], err)
	}
	return stdout.String(), nil
}

const stopWait = 2 * time.Second

// OnBranch reports whether a commit is HEAD or comes before it.
func (r *Repository) OnBranch(ctx context.Context, hash string) bool {
	_, err := r.git(ctx, "", "merge-base", "--is-ancestor", "--end-of-options", hash, "HEAD")
	return err == nil
}

// head returns "" on a branch that has no commit yet.
func (r *Repository) head(ctx context.Context) string {
	hash, _ := r.git(ctx, "", "rev-parse", "--quiet", "--verify", "HEAD")
	return strings.TrimSpace(hash)
}

// entry is a file in a commit or in the index. The zero value is none.
type entry struct{ mode, id string }

const (
	plainMode      = "100644"
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
)

// entries has files by their paths from the top.
type entries map[string]entry

func (r *Repository) inCommit(ctx context.Context, hash string) (entries, error) {
	if hash == "" {
		return entries{}, nil
	}
	listing, err := r.git(ctx, "", "ls-tree", "-r", "-z", hash)
	return parseListing(listing, 2), err
}

func (r *Repository) inIndex(ctx context.Context) (entries, error) {
	if unmerged, _ := r.git(ctx, "", "ls-files", "--unmerged"); unmerged != "" {
		return nil, errors.New("the index has conflicts. Resolve them first")
	}
	listing, err := r.git(ctx, "", "ls-files", "--stage", "-z")
	return parseListing(listing, 1), err
}

func parseListing(listing string, idField int) entries {
	found := entries{}
	for line := range strings.SplitSeq(listing, "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) > idField {
			found[path] = entry{fields[0], fields[idField]}
		}
	}
	return found
}

// stage sets entries in an index: the user's own, unless env names another.
func (r *Repository) stage(ctx context.Context, env []string, changed entries) error {
	var removed, added strings.Builder
	for path, e := range changed {
		if e == (entry{}) {
			fmt.Fprintf(&removed, "%s\x00", path)
		} else {
			fmt.Fprintf(&added, "%s %s\t%s\x00", e.mode, e.id, path)
		}
	}
	if _, err := r.gitWith(ctx, env, removed.String(), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	_, err := r.gitWith(ctx, env, added.String(), "update-index", "-z", "--index-info")
	return err
}
