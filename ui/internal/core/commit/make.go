package commit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Made is a commit that has been made.
type Made struct {
	Commit
	Hash string
	// Note says what the user's hooks changed in it, if anything.
	Note string
}

// Make makes the commits in order, with the user's identity, hooks and signing. It stops at the first
// that fails, of which nothing is left. The error is then that one's, and otherwise Blocked.
func (s *Series) Make(ctx context.Context) (made []Made, err error) {
	r := s.repository
	for _, c := range s.Commits {
		if err := s.checkUnchanged(ctx, c); err != nil {
			return made, err
		}
		expected, err := r.commit(ctx, s.head, c)
		if err != nil {
			return made, fmt.Errorf("step %d was not committed, and nothing of it is lost: %w", c.ID, err)
		}
		settle := context.WithoutCancel(ctx)
		s.head = r.head(settle)
		note, err := r.followHooks(settle, s.head, expected)
		made = append(made, Made{c, s.head, note})
		if err = errors.Join(err, s.made(settle, c.Step, s.head)); err != nil {
			return made, err
		}
	}
	return made, s.Blocked
}

func (s *Series) checkUnchanged(ctx context.Context, c Commit) error {
	index, err := s.repository.inIndex(ctx)
	if err != nil {
		return err
	}
	changed := s.repository.head(ctx) != s.head
	for path, staged := range c.staged {
		changed = changed || index[path] != staged
	}
	if changed {
		return fmt.Errorf("step %d was not committed, because the branch or the index has changed meanwhile. Commit again", c.ID)
	}
	return nil
}

// commit commits from an index of its own, and returns what the commit should hold. The user's index
// gets the change first, so that a kill leaves it staged, and not staged in reverse.
func (r *Repository) commit(ctx context.Context, head string, c Commit) (entries, error) {
	expected, err := r.inCommit(ctx, head)
	if err != nil {
		return nil, err
	}
	maps.Copy(expected, c.tree)
	dir, err := os.MkdirTemp("", "cairn-commit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a leftover in the temp folder does no harm
	own := []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}
	if head != "" {
		_, err = r.gitWith(ctx, own, "", "read-tree", head)
	}
	if err = errors.Join(err, r.stage(ctx, own, c.tree)); err != nil {
		return nil, err
	}
	if err = r.stage(ctx, nil, c.index); err == nil {
		_, err = r.gitWith(ctx, own, c.Message, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	}
	settle := context.WithoutCancel(ctx)
	if err != nil && r.head(settle) == head {
		_ = r.stage(settle, nil, c.staged) // this fails where staging did
		return nil, err
	}
	_, _ = r.git(settle, "", "update-index", "-q", "--refresh") // it fails if any file differs
	return expected, nil
}

// followHooks brings the index in line with what hooks have changed in a commit, and says what that was.
func (r *Repository) followHooks(ctx context.Context, hash string, expected entries) (note string, err error) {
	actual, commitErr := r.inCommit(ctx, hash)
	index, indexErr := r.inIndex(ctx)
	if err := errors.Join(commitErr, indexErr); err != nil {
		return "", err
	}
	changed, unstaged := map[string]bool{}, entries{}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(actual)), slices.Collect(maps.Keys(expected))) {
		if actual[path] == expected[path] {
			continue
		}
		changed[path] = true
		if index[path] == expected[path] {
			unstaged[path] = actual[path]
		}
	}
	if len(changed) == 0 {
		return "", nil
	}
	return "A hook changed " + strings.Join(slices.Sorted(maps.Keys(changed)), ", ") + " in this commit.", r.stage(ctx, nil, unstaged)
}
