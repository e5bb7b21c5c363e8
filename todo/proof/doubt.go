package proof

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

// doubt returns the zero verdict if the check does not rest on changed tests.
func (q *inquiry) doubt(ctx context.Context) (Verdict, error) {
	for _, changes := range q.Since {
		needed, err := q.neededTestChanges(ctx, changes)
		if errors.Is(err, errFailsInCopy) {
			return passed(todo.Untried, "%v, so it could not be tried without the changes to %s", err, list(snapshot.Paths(changes))), nil
		} else if err != nil {
			return Verdict{}, err
		}
		if paths := snapshot.Paths(needed); len(paths) > 0 {
			whole := slices.DeleteFunc(slices.Clone(changes), func(c snapshot.Change) bool { return !slices.Contains(paths, c.Path) })
			return doubtful("tests changed: the check fails with "+list(paths)+" put back", whole), nil
		}
	}
	return Verdict{}, nil
}

// neededTestChanges returns the changes to tests, other than new tests, without which the check fails.
func (q *inquiry) neededTestChanges(ctx context.Context, changes []snapshot.Change) ([]snapshot.Change, error) {
	tests, _, err := q.split(changes)
	if err != nil || len(snapshot.Paths(tests)) == 0 {
		return nil, err
	}
	withOldTests, _, err := q.takeBack(q.Now, tests)
	if err != nil {
		return nil, err
	}
	suspects, err := q.suspicious(q.Claim, tests, withOldTests)
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	// A new test may need a changed helper. So the old tests come first: if they pass, none was silenced.
	withNewTests, _, err := q.takeBack(q.Now, suspects)
	if err != nil {
		return nil, err
	}
	for _, variant := range []snapshot.Tree{withOldTests, withNewTests} {
		if fails, err := q.fails(ctx, variant); !fails {
			return nil, err
		}
	}
	return suspects, q.confirm(ctx, q.Check, withNewTests)
}
