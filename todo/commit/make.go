package commit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/sys"
)

// Made is a commit that has been made.
type Made struct {
	// Commit has the whole message for its text.
	Commit
	Hash string
	// Notes say what the user's hooks changed in it, or tried to.
	Notes []*notice.Message
}

// Make makes the commits in order, with the user's identity, hooks and signing. It waits for another
// cairn that is committing, and leaves out what that one has made. It stops at the first commit that
// fails, of which nothing is left. The error is then that one's, and otherwise Blocked.
func (s *Series) Make(ctx context.Context) (made []Made, err error) {
	unlock, err := sys.LockFolder(ctx, s.repository.Dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	now, err := findLeft(ctx, s.repository, s.left.request)
	if err != nil {
		return nil, err
	}
	commits, err := now.stillAsShown(s.Commits)
	if err != nil || len(commits) == 0 {
		return nil, cmp.Or(err, s.Blocked)
	}
	if err := s.startBranch(ctx); err != nil {
		return nil, err
	}
	m, err := newMaker(ctx, now)
	if err != nil {
		return nil, err
	}
	defer m.close(context.WithoutCancel(ctx))
	for _, c := range commits {
		one, err := m.make(ctx, c, s.Rewrite)
		if err != nil {
			return made, notice.New("step %d was not committed, and nothing of it is lost: %w", c.ID, err)
		}
		made = append(made, one)
	}
	return made, s.Blocked
}

// stillAsShown returns the commits that are still to be made, and fails if one would now hold something else.
func (l *left) stillAsShown(shown []Commit) (commits []Commit, err error) {
	d := l.newDraft()
	for _, c := range shown {
		now := c
		next, err := d.preview(&now)
		_, blocked := errors.AsType[blockedError](err)
		switch {
		case err != nil && !blocked:
			return nil, err
		case blocked || now.Diff != c.Diff && now.Diff != "":
			return nil, notice.New("nothing was committed, because the branch or the files of step %d have changed meanwhile. Commit again", c.ID)
		case now.Diff != "":
			commits = append(commits, c)
			d.advance(next)
		}
	}
	return commits, nil
}

// maker makes commits from an index of its own, which hooks see in place of the user's.
type maker struct {
	draft      *draft
	converter  *converter
	repository *git.Repository
	// own has its index in temp.
	own  *git.Repository
	temp string

	hooks git.Hooks
	signs bool
	// head and staged are what the branch and the user's index must still hold.
	head   string
	staged git.Entries
}

func newMaker(ctx context.Context, l *left) (_ *maker, err error) {
	m := &maker{draft: l.newDraft(), converter: l.converter, repository: l.repository, head: l.head, staged: l.staged.Entries}
	if m.hooks, err = l.repository.Hooks(ctx); err != nil {
		return nil, err
	}
	if m.signs, err = l.repository.IsSet(ctx, "commit.gpgSign", false); err != nil {
		return nil, err
	}
	if m.temp, err = os.MkdirTemp("", "cairn-commit-"); err != nil {
		return nil, err
	}
	if m.own, err = l.repository.CopyIndex(ctx, filepath.Join(m.temp, "index")); err != nil {
		return nil, errors.Join(err, os.RemoveAll(m.temp))
	}
	return m, nil
}

func (m *maker) close(ctx context.Context) {
	_ = os.RemoveAll(m.temp)
	_, _ = m.repository.Output(ctx, "update-index", "-q", "--refresh") // it only spares the next git status some reading
}

func (m *maker) make(ctx context.Context, c Commit, rewrite Rewrite) (Made, error) {
	next, err := m.draft.merge(c)
	if err != nil {
		return Made{}, err
	}
	tree, err := m.writeTree(ctx, next)
	if err != nil {
		return Made{}, err
	}
	hooked, err := m.preCommit(ctx, tree, next)
	if err != nil {
		return Made{}, err
	}
	message, err := m.acceptedMessage(ctx, c, rewrite)
	if err != nil {
		return Made{}, err
	}
	hash, err := m.own.CommitTree(ctx, hooked.tree, m.head, message, m.signs)
	if err != nil {
		return Made{}, err
	}
	if err := m.publish(context.WithoutCancel(ctx), hash, message, next, hooked); err != nil {
		return Made{}, err
	}
	_ = m.hooks.Run(ctx, m.repository.Runner, "post-commit") // it is too late for it to refuse
	c.Text = message
	return Made{c, hash, hooked.notes}, nil
}

// writeTree fills the own index with the branch and what changes in it.
func (m *maker) writeTree(ctx context.Context, next update) (string, error) {
	entries, err := m.converter.toGit(ctx, next.tree)
	if err != nil {
		return "", err
	}
	if err := m.own.ReadTree(ctx, m.head); err != nil {
		return "", err
	}
	if err := m.own.Stage(ctx, entries); err != nil {
		return "", err
	}
	return m.own.Line(ctx, "write-tree")
}

// publish moves the branch from the commit that was read. The user's index gets the change first, while
// nobody else can commit, so that no commit and no kill finds it staged in reverse.
func (m *maker) publish(ctx context.Context, hash, message string, next update, hooked hookResult) error {
	entries, err := m.converter.toGit(ctx, next.index)
	if err != nil {
		return err
	}
	subject, _, _ := strings.Cut(message, "\n")
	err = m.repository.MoveHead(ctx, m.head, hash, "commit: "+subject, func() error { return m.stage(ctx, entries, hooked) })
	if err != nil {
		if head, _ := m.repository.Resolve(ctx, "HEAD"); head != m.head { // a failure leaves git's own words
			return notice.New("the branch has moved meanwhile. Commit again")
		}
		return err
	}
	m.head = hash
	m.draft.advance(next)
	return nil
}

// stage changes the user's index, unless the user has staged one of those files meanwhile.
func (m *maker) stage(ctx context.Context, entries git.Entries, hooked hookResult) error {
	now, err := m.repository.Index(ctx, func(path string) bool {
		_, ofStep := entries[path]
		_, ofHook := hooked.others[path]
		return ofStep || ofHook
	})
	if err != nil {
		return err
	}
	for path := range entries {
		if now.Entries[path] != m.staged[path] {
			return notice.New("%s has been staged meanwhile. Commit again", path)
		}
	}
	for path, changed := range hooked.others {
		if now.Entries[path] == changed.before && !now.Unwatched[path] {
			entries[path] = changed.after
		}
	}
	maps.Copy(m.staged, entries)
	return m.repository.Stage(ctx, entries)
}
