package record

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/tools/snapshot"
)

// doubtKey holds the changes to tests that a step is doubtful for. Step 0 stands for the user's check.
func doubtKey(step int) string { return "doubt:" + Point{Step: step}.key() }

// NoteDoubt stores the changes to tests that a step's verdict rests on, which may be none.
func (r *Record) NoteDoubt(step int, tests []snapshot.Change) error {
	if slices.Equal(tests, r.doubt(step)) {
		return nil
	}
	var doubted []snapshot.Change
	err := r.Thread().Update(doubtedKey, &doubted, func() error {
		doubted = append(doubted, tests...)
		return nil
	})
	if err != nil {
		return err
	}
	return r.Thread().Save(doubtKey(step), tests)
}

func (r *Record) doubt(step int) (tests []snapshot.Change) {
	r.Thread().Load(doubtKey(step), &tests)
	return tests
}

// ChangedTests returns, as a diff, the changes to tests that a step is doubtful for. Step 0 stands for the user's check.
func (r *Record) ChangedTests(step int) (string, []snapshot.File, error) {
	return r.Files().Show(r.doubt(step))
}

// AcceptTests takes those changes for the user's own. It reports whether there were any.
func (r *Record) AcceptTests(step int) (bool, error) {
	var paths []string
	for _, c := range r.doubt(step) {
		paths = append(paths, c.Path)
	}
	if len(paths) == 0 {
		return false, nil
	}
	if err := r.notePosition(acceptedKey, paths...); err != nil {
		return false, err
	}
	var doubted []snapshot.Change
	err := r.Thread().Update(doubtedKey, &doubted, func() error {
		doubted = slices.DeleteFunc(doubted, func(c snapshot.Change) bool { return slices.Contains(paths, c.Path) })
		return nil
	})
	return true, errors.Join(err, r.NoteDoubt(step, nil))
}
