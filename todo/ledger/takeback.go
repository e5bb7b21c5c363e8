package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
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
func (l *Ledger) Reverse(h Hunk) (Reversal, error) {
	changes, err := l.Work.changesTo(h.Point, h.Path)
	if err != nil {
		return Reversal{}, err
	}
	for _, c := range slices.Backward(changes) {
		after, err := l.Files().Read(c.After)
		if err != nil {
			return Reversal{}, err
		}
		lines := strings.SplitAfterN(string(after), "\n", h.Above+1)
		rest, found := strings.CutPrefix(lines[len(lines)-1], h.New)
		if !found || len(lines) != h.Above+1 {
			continue
		}
		without, err := contentLike(l.Files(), c, changes[0], strings.Join(lines[:h.Above], "")+h.Old+rest)
		return Reversal{l.ownerOf(h.Point, h.Path), snapshot.Change{Path: h.Path, Before: c.After, After: without}}, err
	}
	return Reversal{}, noLongerThere(h.Path)
}

func noLongerThere(path string) error {
	return notice.New("that change to %s is no longer there to take back", path)
}

func (w *Work) changesTo(p Point, path string) ([]snapshot.Change, error) {
	changes, err := w.shown([]Point{p})
	return slices.DeleteFunc(changes, func(c snapshot.Change) bool { return c.Path != path }), err
}

// withoutReversed joins two changes to a file where the second only takes back part of the first.
// They are apart when another step has changed the file between them.
func withoutReversed(files *snapshot.Store, changes []snapshot.Change) (joined []snapshot.Change) {
	for _, c := range changes {
		if last := len(joined) - 1; last >= 0 && joined[last].Path == c.Path {
			// If either cannot be worked out, both changes are shown.
			before, okBefore, _ := files.Carry(c, joined[last].Before)
			after, okAfter, _ := files.Carry(c, joined[last].After)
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
func contentLike(files *snapshot.Store, c, first snapshot.Change, text string) (snapshot.Content, error) {
	switch {
	case c.After.Blob == "":
		return c.Before, nil
	case text == "" && first.Before.Blob == "":
		return first.Before, nil
	}
	return files.Put(c.After.Mode, []byte(text))
}

// ownerOf returns the step that a point's change to a file belongs to: the point itself, or else the last step that changed the file.
func (l *Ledger) ownerOf(p Point, path string) int {
	if p.Step != 0 {
		return p.Step
	}
	for step := l.Plan().LastID(); step > 0; step-- {
		if changes, _ := l.Work.changesTo(Point{Step: step}, path); len(changes) > 0 { // an error only leaves it to no step
			return step
		}
	}
	return 0
}

// Apply makes a reversal in the project as it now is. If those lines have been changed since, nothing changes.
func (l *Ledger) Apply(ctx context.Context, run *agent.Run, v Reversal) error {
	entry := snapshot.Entry{Index: -1}
	rebased, err := l.Journal.Rebase([]snapshot.Change{v.Change})
	if err == nil {
		entry, err = l.Journal.Apply(ctx, rebased, func(int) error { return nil })
	}
	switch {
	case errors.As(err, new(*snapshot.MergeError)):
		return notice.New("those lines of %s have been changed since, so nothing was taken back", v.Change.Path)
	case err != nil:
		return err
	case entry.Index < 0:
		return noLongerThere(v.Change.Path)
	}
	return l.Tracker.Own(run, entry, v.Step)
}
