package commit

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/snapshot"
)

// draft is the branch and the user's index as they are after some commits.
type draft struct {
	left        *left
	tree, index contents
}

// update is what one commit changes in a draft.
type update struct{ tree, index contents }

// blockedError means that a step's work cannot be told apart from other changes.
type blockedError struct{ *notice.Message }

func (l *left) newDraft() *draft { return &draft{l, maps.Clone(l.inHead), maps.Clone(l.inIndex)} }

// series fills in commits, as far as they can be made, and drops those that have nothing left.
func (l *left) series(commits []Commit) (*Series, error) {
	s, d := &Series{left: l, repository: l.repository}, l.newDraft()
	for _, c := range commits {
		next, err := d.preview(&c)
		if blocked, isBlocked := errors.AsType[blockedError](err); isBlocked {
			s.Blocked = notice.New("step %d cannot be committed: %w", c.ID, blocked.Message)
			return s, nil
		} else if err != nil {
			return nil, err
		}
		notes, hasFiles := l.omissions(c)
		switch {
		case len(c.Files) > 0:
			if undone := l.undone(c); len(undone) > 0 {
				c.dropProofs()
				notes = append(notes, notice.New("Step %d: some of its work in %s has been undone since, and is left out.", c.ID, strings.Join(undone, ", ")))
			}
			c.Text = cmp.Or(c.Text, textOf(c.Step))
			s.Commits = append(s.Commits, c)
			d.advance(next)
		case hasFiles:
			continue // it has been committed, or thrown away
		case len(notes) == 0:
			notes = append(notes, notice.New("Step %d has no change to commit.", c.ID))
		}
		s.Notes = append(s.Notes, notes...)
	}
	if rest := d.rest(); len(rest) > 0 {
		s.Notes = append(s.Notes, notice.New("These files have changes of no completed step, which stay out: %s", strings.Join(rest, ", ")))
	}
	return s, nil
}

func (l *left) undone(c Commit) (paths []string) {
	for _, i := range c.work {
		paths = append(paths, l.parts[i].undone...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// rest returns the files of the work that the working tree has otherwise than the draft.
func (d *draft) rest() (paths []string) {
	for path, h := range d.left.histories {
		if h.last() != d.tree[path] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (d *draft) advance(next update) {
	maps.Copy(d.tree, next.tree)
	maps.Copy(d.index, next.index)
}

// preview is merge, and fills in what the commit shows.
func (d *draft) preview(c *Commit) (update, error) {
	next, err := d.merge(*c)
	if err != nil {
		return next, err
	}
	c.Changes = nil
	for _, path := range slices.Sorted(maps.Keys(next.tree)) {
		c.Changes = append(c.Changes, snapshot.Change{Path: path, Before: d.tree[path], After: next.tree[path]})
	}
	c.Diff, c.Files, err = d.left.request.Files.Show(c.Changes)
	return next, err
}

// merge has git carry a commit's work to the branch, and to the index, so that what the user has staged stays staged.
func (d *draft) merge(c Commit) (update, error) {
	next := update{contents{}, contents{}}
	var rewritten []string
	for _, owner := range c.work {
		rewritten = append(rewritten, d.left.parts[owner].rewritten...)
		for _, change := range d.left.parts[owner].changes {
			err := d.carry(change, d.tree, next.tree)
			if err == nil && !d.left.isStaged(change.Path, owner) {
				err = d.carry(change, d.index, next.index)
			}
			if err != nil {
				return next, err
			}
		}
	}
	maps.DeleteFunc(next.tree, func(path string, content snapshot.Content) bool { return content == d.tree[path] })
	if len(rewritten) > 0 && len(next.tree) > 0 {
		return next, blockedError{notice.New("its lines in %s have been changed since. Commit that file yourself, or take that change back", rewritten[0])}
	}
	return next, nil
}

// carry makes a change to a file, which is in changed if an earlier change has put it there, and otherwise in start.
func (d *draft) carry(c snapshot.Change, start, changed contents) error {
	onto, seen := changed[c.Path]
	if !seen {
		onto = start[c.Path]
	}
	merged, ok, err := d.left.request.Files.Carry(c, onto)
	if err == nil && !ok {
		return blockedError{notice.New("its change to %s builds on changes that are in no commit. Commit those first", c.Path)}
	}
	changed[c.Path] = merged
	return err
}

// isStaged reports whether the user has staged a file as it was after some work, or later.
func (l *left) isStaged(path string, owner int) bool {
	h := l.histories[path]
	for n, version := range slices.Backward(h.versions) {
		if version == l.inIndex[path] && version != l.inHead[path] {
			return true
		} else if h.owners[n] == owner {
			break
		}
	}
	return false
}
