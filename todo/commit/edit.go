package commit

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
)

// This file has what can be changed of a series before it is made. A change that fails leaves it as it was.

// Suggest gives commit i a model's message, unless the user has given it one.
func (s *Series) Suggest(i int, text string) error {
	text, err := cleanText(text)
	if err == nil && !s.Commits[i].isUsers {
		s.Commits[i].Text = text
	}
	return err
}

// Reword gives commit i the user's message.
func (s *Series) Reword(i int, text string) error {
	text, err := cleanText(text)
	if err == nil {
		s.Commits[i].Text, s.Commits[i].isUsers = text, true
	}
	return err
}

// Squash makes commit i part of the one before it, whose subject stays.
func (s *Series) Squash(i int) error {
	if i == 0 {
		return notice.New("there is no commit before the first to squash it into")
	}
	commits := slices.Clone(s.Commits)
	into, other := &commits[i-1], commits[i]
	into.Text += "\n\n" + other.Text
	into.isUsers = into.isUsers || other.isUsers
	into.squashed = slices.Concat(into.squashed, other.Steps())
	into.work = slices.Concat(into.work, other.work)
	return s.become(slices.Delete(commits, i, i+1))
}

// LeaveOut drops commit i, whose work stays in the working tree. The checks of later ones have not passed without it.
func (s *Series) LeaveOut(i int) error {
	commits, out := slices.Clone(s.Commits), s.Commits[i]
	for later := i + 1; later < len(commits); later++ {
		commits[later].dropProofs()
	}
	if err := s.become(slices.Delete(commits, i, i+1)); err != nil {
		return err
	}
	for _, step := range out.Steps() {
		s.Notes = append(s.Notes, notice.New("Step %d is left out, as you asked.", step.ID))
	}
	return nil
}

func (s *Series) become(commits []Commit) error {
	next, err := s.left.series(commits)
	switch {
	case err != nil:
		return err
	case next.Blocked != nil:
		return notice.New("that cannot be done, since then %w", next.Blocked)
	case len(next.Commits) < len(commits):
		return notice.New("that cannot be done, since a commit would then be empty")
	}
	s.Commits = next.Commits
	return nil
}

// DropMade leaves the commits that Make did not get to, with all that was changed of them. made is what it returned.
func (s *Series) DropMade(ctx context.Context, made []Made) error {
	now, err := findLeft(ctx, s.repository, s.left.request)
	if err != nil {
		return err
	}
	commits, err := now.stillAsShown(s.Commits[len(made):])
	if err == nil {
		s.left, s.Commits = now, commits
	}
	return err
}

// SetBranch has the commits start a new branch. An empty name keeps to the current one.
func (s *Series) SetBranch(ctx context.Context, name string) error {
	if name = strings.TrimSpace(name); name == "" || name == s.repository.Branch(ctx) {
		s.branch = ""
		return nil
	}
	if valid, err := s.repository.Line(ctx, "check-ref-format", "--branch", name); err != nil || valid != name {
		return notice.New("git does not take %q for the name of a branch", name)
	}
	if id, err := s.repository.Resolve(ctx, "refs/heads/"+name); err != nil {
		return err
	} else if id != "" {
		return notice.New("there is a branch %s already", name)
	}
	s.branch = name
	return nil
}

// Branch returns the new branch that the commits start, if any.
func (s *Series) Branch() string { return s.branch }

// startBranch touches no file, since the new branch is where the old one is.
func (s *Series) startBranch(ctx context.Context) error {
	if s.branch == "" || s.branch == s.repository.Branch(ctx) {
		return nil
	}
	_, err := s.repository.Output(ctx, "switch", "--no-track", "--create", s.branch)
	return err
}
