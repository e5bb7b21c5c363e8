// Package proof works out what a passing check shows: whether it fails without the work, and
// whether it passes only because tests were changed.
package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

// Claim is that some work makes a check pass.
type Claim struct {
	Check string
	// Now is the project on which the check has passed.
	Now snapshot.Tree
	// Work is what was done, and Earlier and Later what the model did before and after it.
	Work, Earlier, Later []snapshot.Change
	// Since has what the model has changed since the work began, and since the check last failed.
	// Changes that the user has accepted are left out.
	Since [][]snapshot.Change
}

// Verdict is what the check shows. Tests are the changes that it is doubtful for.
type Verdict struct {
	todo.Verdict
	Tests []snapshot.Change
}

// Judge is safe for concurrent use.
type Judge struct {
	// Files holds the contents of the claims' changes.
	Files *snapshot.Store
	// TestFiles are globs of files that count as tests, besides those that conventions name so.
	TestFiles []string
	Try       Try

	trials trials
}

// Decide fails only if it was interrupted. Any other trouble is a verdict that says so.
func (j *Judge) Decide(ctx context.Context, claim Claim) (Verdict, error) {
	verdict, err := j.doubt(ctx, claim)
	if err == nil && verdict.Proof == "" {
		verdict, err = j.prove(ctx, claim)
	}
	switch {
	case ctx.Err() != nil:
		return Verdict{}, ctx.Err()
	case err != nil:
		return passed(todo.Untried, "it could not be tried without the work: %v", err), nil
	}
	return verdict, nil
}

func passed(reason todo.Reason, format string, args ...any) Verdict {
	return Verdict{Verdict: todo.Verdict{Proof: todo.Passed, Reason: reason, Why: fmt.Sprintf(format, args...)}}
}

// doubt returns the zero verdict if the check does not rest on changed tests.
func (j *Judge) doubt(ctx context.Context, claim Claim) (Verdict, error) {
	for _, changes := range claim.Since {
		needed, err := j.neededTestChanges(ctx, claim, changes)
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
func (j *Judge) neededTestChanges(ctx context.Context, claim Claim, changes []snapshot.Change) ([]snapshot.Change, error) {
	tests, _, err := j.split(changes)
	if err != nil || len(snapshot.Paths(tests)) == 0 {
		return nil, err
	}
	withOldTests, _, err := j.takeBack(claim.Now, tests)
	if err != nil {
		return nil, err
	}
	suspects, err := j.suspicious(claim, tests, withOldTests)
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	// A new test may need a changed helper. So the old tests come first: if they pass, none was silenced.
	withNewTests, _, err := j.takeBack(claim.Now, suspects)
	if err != nil {
		return nil, err
	}
	for _, variant := range []snapshot.Tree{withOldTests, withNewTests} {
		if fails, err := j.fails(ctx, claim, variant); !fails {
			return nil, err
		}
	}
	return suspects, nil
}

func (j *Judge) prove(ctx context.Context, claim Claim) (Verdict, error) {
	tests, away, err := j.split(claim.Work)
	if err != nil {
		return Verdict{}, err
	}
	if len(snapshot.Paths(away)) == 0 {
		away = tests
	}
	paths := snapshot.Paths(away)
	if len(paths) == 0 {
		paths = folders(away)
	}
	switch {
	case len(paths) == 0:
		return passed(todo.NoCode, "no file was changed, so the check passes without any work"), nil
	case !slices.ContainsFunc(paths, func(path string) bool { return j.kindOf(path) != runner }):
		return passed(todo.NoCode, "nothing was changed but %s, which decides how tests run", list(paths)), nil
	case undoes(away, claim.Earlier):
		return passed(todo.NotNeeded, "the change to %s only takes back an earlier one", list(paths)), nil
	case !slices.ContainsFunc(paths, func(path string) bool { _, covered := claim.Now.At(path); return covered }):
		return passed(todo.Untried, "the change to %s cannot be taken away in a copy, being ignored or outside the project", list(paths)), nil
	}
	fails, err := j.failsWithout(ctx, claim, away)
	switch {
	case err != nil:
		return Verdict{}, err
	case fails:
		return Verdict{Verdict: todo.Verdict{Proof: todo.Proved, Why: "the check fails without the change to " + list(paths)}}, nil
	}
	return passed(todo.NotNeeded, "the check also passes without the change to %s", list(paths)), nil
}

// failsWithout takes the work away. If later work has rewritten it, that must go too, and with its
// tests, so that this work does not get the credit for it.
func (j *Judge) failsWithout(ctx context.Context, claim Claim, away []snapshot.Change) (bool, error) {
	without, clean, err := j.takeBack(claim.Now, away)
	if err == nil && !clean {
		without, _, err = j.takeBack(claim.Now, slices.Concat(away, claim.Later))
	}
	if err != nil {
		return false, err
	}
	return j.fails(ctx, claim, without)
}

// undoes reports whether changes leave each of their files as it was before the earlier ones.
func undoes(changes, earlier []snapshot.Change) bool {
	original := map[string]snapshot.Content{}
	for _, c := range slices.Backward(earlier) {
		original[c.Path] = c.Before
	}
	return !slices.ContainsFunc(changes, func(c snapshot.Change) bool {
		content, known := original[c.Path]
		return !known || content != c.After
	})
}

func folders(changes []snapshot.Change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	return paths
}

// list names a few paths, and counts the rest.
func list(paths []string) string {
	const named = 5
	if len(paths) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:named], ", "), len(paths)-named)
	}
	return strings.Join(paths, ", ")
}
