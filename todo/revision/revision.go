// Package revision turns git's names for changes into trees that a check can be tried on. It writes
// nothing to the repository.
package revision

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/git"
)

// Change leads from the commit Base to Commit. Base is "" before a first commit, and Commit for what is not committed.
type Change struct{ Base, Commit, Subject string }

// List returns the changes that a name stands for: "" for what is not committed, REV for a commit,
// A..B for each commit, oldest first, and A...B for all of B since it left A.
func List(ctx context.Context, repository *git.Repository, name string) ([]Change, error) {
	h := history{repository.Runner}
	if name == "" {
		head, err := h.Resolve(ctx, "HEAD")
		return []Change{{Base: head}}, err
	}
	from, to, isRange := strings.Cut(name, "..")
	if !isRange {
		id, err := h.commit(ctx, name)
		if err != nil {
			return nil, err
		}
		return h.describe(ctx, id)
	}
	to, asOne := strings.CutPrefix(to, ".")
	fromID, fromErr := h.commit(ctx, cmp.Or(from, "HEAD"))
	toID, toErr := h.commit(ctx, cmp.Or(to, "HEAD"))
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	if asOne {
		return h.branch(ctx, name, fromID, toID)
	}
	ids, err := h.Output(ctx, "rev-list", "--reverse", "--topo-order", fromID+".."+toID, "--")
	if err != nil || ids == "" {
		return nil, cmp.Or[error](err, notice.New("%s has no commits", name))
	}
	return h.describe(ctx, strings.Fields(ids)...)
}

type history struct{ git.Runner }

func (h history) commit(ctx context.Context, name string) (string, error) {
	id, err := h.Resolve(ctx, name)
	if id != "" { // in two steps, since a name such as :/text would take the suffix for its own
		id, err = h.Resolve(ctx, id+"^{commit}")
	}
	if id == "" || strings.HasPrefix(id, "^") {
		return "", errors.Join(h.explain(ctx, notice.New("git knows no commit %s", name)), err)
	}
	return id, err
}

// explain adds the likely cause to an error about missing history.
func (h history) explain(ctx context.Context, err error) error {
	if shallow, _ := h.Line(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return notice.New("%w. This clone is shallow: run git fetch --unshallow", err)
	}
	return err
}

func (h history) branch(ctx context.Context, name, from, to string) ([]Change, error) {
	base, _ := h.Line(ctx, "merge-base", from, to) // it fails if there is none
	if base == "" {
		return nil, cmp.Or(ctx.Err(), h.explain(ctx, notice.New("the two sides of %s have no commit in common", name)))
	}
	return []Change{{base, to, name}}, nil
}

// describe returns each commit against its first parent.
func (h history) describe(ctx context.Context, ids ...string) (changes []Change, err error) {
	listing, err := h.Feed(ctx, strings.Join(ids, "\n"), "rev-list", "--no-walk=unsorted", "--stdin", "--encoding=UTF-8", "--format=%P%x00%s")
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(strings.Split(strings.TrimSuffix(listing, "\n"), "\n"), 2) {
		parents, subject, _ := strings.Cut(pair[len(pair)-1], "\x00")
		c := Change{Commit: strings.TrimPrefix(pair[0], "commit "), Subject: subject}
		if c.Base, _, _ = strings.Cut(parents, " "); c.Base == "" {
			// Where a shallow clone ends, a commit only looks like a first one.
			raw, err := h.Output(ctx, "cat-file", "commit", c.Commit)
			if head, _, _ := strings.Cut(raw, "\n\n"); err != nil || strings.Contains(head, "\nparent ") {
				return nil, cmp.Or(err, h.explain(ctx, notice.New("the parent of %.7s is missing", c.Commit)))
			}
		}
		changes = append(changes, c)
	}
	return changes, nil
}
