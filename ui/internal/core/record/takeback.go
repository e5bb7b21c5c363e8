package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/snapshot"
)

// Hunk is a part of the diff of a point: in the file at Path, Old became New, which has Above lines before it.
type Hunk struct {
	Point    Point
	Path     string
	Above    int
	Old, New string
}

// Reversal is a change that the user asks for in a review. It counts as Step's, so that the step's
// proof and its commit are about what the user has kept.
type Reversal struct {
	Step   int
	Change snapshot.Change
}

// Opposite returns the reversal that undoes v.
func (v Reversal) Opposite() Reversal { return Reversal{v.Step, v.Change.Reverse()} }

// Reverse works out the change that takes a hunk back.
func (r *Record) Reverse(h Hunk) (Reversal, error) {
	changes, err := r.changesTo(h.Point, h.Path)
	if err != nil {
		return Reversal{}, err
	}
	for _, c := range slices.Backward(changes) {
		after, err := r.Files().Read(c.After)
		if err != nil {
			return Reversal{}, err
		}
		lines := strings.SplitAfterN(string(after), "\n", h.Above+1)
		rest, found := strings.CutPrefix(lines[len(lines)-1], h.New)
		if !found || len(lines) != h.Above+1 {
			continue
		}
		without, err := r.contentLike(c, changes[0], strings.Join(lines[:h.Above], "")+h.Old+rest)
		return Reversal{r.ownerOf(h), snapshot.Change{Path: h.Path, Before: c.After, After: without}}, err
	}
	return Reversal{}, fmt.Errorf("that change to %s is no longer there to take back", h.Path)
}

func (r *Record) changesTo(p Point, path string) ([]snapshot.Change, error) {
	indexes, err := r.entries([]Point{p})
	if err != nil {
		return nil, err
	}
	changes, err := r.journal.Changes(indexes)
	return r.withoutReversed(slices.DeleteFunc(changes, func(c snapshot.Change) bool { return c.Path != path })), err
}

// withoutReversed joins two changes to a file where the second only takes back part of the first.
// They are apart when another step has changed the file between them.
func (r *Record) withoutReversed(changes []snapshot.Change) (joined []snapshot.Change) {
	for _, c := range changes {
		if last := len(joined) - 1; last >= 0 && joined[last].Path == c.Path {
			// If either cannot be worked out, both changes are shown.
			before, okBefore, _ := r.Files().Carry(c, joined[last].Before)
			after, okAfter, _ := r.Files().Carry(c, joined[last].After)
			if okBefore && okAfter && before == joined[last].Before {
				joined[last].After = after
				continue
			}
		}
		joined = append(joined, c)
	}
	return slices.DeleteFunc(joined, func(c snapshot.Change) bool { return c.Before == c.After })
}

// contentLike stores text as the file of c. If nothing is left of the change that made or deleted the file, that is undone too.
func (r *Record) contentLike(c, first snapshot.Change, text string) (snapshot.Content, error) {
	switch {
	case c.After.Blob == "":
		return c.Before, nil
	case text == "" && first.Before.Blob == "":
		return first.Before, nil
	}
	return r.Files().Put(c.After.Mode, []byte(text))
}

// ownerOf returns the step that made a hunk: the point's own, or else the last that changed the file.
func (r *Record) ownerOf(h Hunk) int {
	if h.Point.Step != 0 {
		return h.Point.Step
	}
	for _, step := range slices.Backward(r.Plan().Steps) {
		if changes, _ := r.changesTo(Point{Step: step.ID}, h.Path); len(changes) > 0 { // an error only leaves it to no step
			return step.ID
		}
	}
	return 0
}

// Apply makes a reversal in the project as it now is. If those lines have been changed since, nothing changes.
func (r *Record) Apply(ctx context.Context, run *agent.Run, v Reversal) error {
	entry, err := r.journal.Merge(ctx, []snapshot.Change{v.Change}, func(int) error { return nil })
	if _, conflict := errors.AsType[*snapshot.MergeError](err); conflict {
		return fmt.Errorf("those lines of %s have been changed since, so nothing was taken back", v.Change.Path)
	} else if err != nil {
		return err
	}
	if entry.Index < 0 {
		return fmt.Errorf("that change to %s is no longer there to take back", v.Change.Path)
	}
	return r.own(ctx, run, entry, v.Step)
}
