// Package proof works out what a passing check shows: whether it fails without the work and with
// the new functions hollow, and whether it passes only because tests were changed.
package proof

import (
	"context"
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

	trials  trials
	sources sources
}

// Decide fails only if it was interrupted. Any other trouble is a verdict that says so.
// For work that is in no doubt, it runs the check at most four times.
func (j *Judge) Decide(ctx context.Context, claim Claim) (Verdict, error) {
	q := &inquiry{Judge: j, Claim: claim}
	verdict, err := q.doubt(ctx)
	if err == nil && verdict.Proof == "" {
		verdict, err = q.prove(ctx)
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

func proved(why string) Verdict { return Verdict{Verdict: todo.Verdict{Proof: todo.Proved, Why: why}} }

func doubtful(why string, tests []snapshot.Change) Verdict {
	return Verdict{todo.Verdict{Proof: todo.Doubtful, Why: why}, tests}
}

func (q *inquiry) prove(ctx context.Context) (Verdict, error) {
	_, others, err := q.split(q.Work)
	if err != nil {
		return Verdict{}, err
	}
	work, err := q.withoutComments(others)
	if err != nil {
		return Verdict{}, err
	}
	if verdict := q.nothingToTry(work, others); verdict.Proof != "" {
		return verdict, nil
	}
	without, err := q.without(work)
	if err != nil {
		return Verdict{}, err
	}
	code, err := q.read(work)
	if err != nil {
		return Verdict{}, err
	}
	needed, err := q.fails(ctx, without)
	switch {
	case err != nil:
		return Verdict{}, err
	case !needed && !slices.ContainsFunc(code.files, changedFile.bringsTests):
		return q.notNeeded(ctx, work)
	}
	if line, err := q.specialCase(code); err != nil || line != "" {
		return passed(todo.SpecialCase, "a new condition is made for the test: %s", line), err
	}
	shell, err := q.hollow(code)
	switch {
	case err != nil:
		return Verdict{}, err
	case len(shell.names) > 0:
		return q.tryHollow(ctx, shell, needed, work)
	case !needed:
		return passed(todo.Untried, "the change to %s cannot be taken away without its own tests", list(pathsOf(work))), nil
	}
	return proved(failsWithout(work) + shell.untried), q.confirm(ctx, q.Check, without)
}

func failsWithout(work []snapshot.Change) string {
	return "the check fails without the change to " + list(pathsOf(work))
}

// nothingToTry returns the zero verdict if the work can be taken away. others is the work with its comments.
func (q *inquiry) nothingToTry(work, others []snapshot.Change) Verdict {
	changed, paths := snapshot.Paths(q.Work), pathsOf(work)
	onlyFolders := len(snapshot.Paths(work)) == 0
	switch {
	case onlyFolders && len(snapshot.Paths(others)) > 0:
		return passed(todo.NoCode, "nothing but comments was changed in %s", list(snapshot.Paths(others)))
	case onlyFolders && slices.ContainsFunc(changed, func(path string) bool { return q.kindOf(path) == test }):
		return passed(todo.NoCode, "nothing but tests was changed, in %s", list(changed))
	case onlyFolders && len(changed) > 0:
		return passed(todo.NoCode, "nothing but tests or their settings was changed, in %s", list(changed))
	case len(paths) == 0:
		return passed(todo.NoCode, "no file was changed, so the check passes without any work")
	case undoes(others, q.Earlier):
		return passed(todo.NotNeeded, "the change to %s only takes back an earlier one", list(paths))
	case !slices.ContainsFunc(paths, func(path string) bool { _, covered := q.Now.At(path); return covered }):
		return passed(todo.Untried, "the change to %s cannot be taken away in a copy, being ignored or outside the project", list(paths))
	}
	return Verdict{}
}

// without takes the work away. If later work has rewritten it, that must go too, and with its
// tests, so that this work does not get the credit for it.
func (q *inquiry) without(work []snapshot.Change) (snapshot.Tree, error) {
	without, clean, err := q.takeBack(q.Now, work)
	if err == nil && !clean {
		without, _, err = q.takeBack(q.Now, slices.Concat(work, q.Later))
	}
	return without, err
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

// pathsOf returns the files among changes, or the folders if there are none.
func pathsOf(changes []snapshot.Change) (paths []string) {
	if files := snapshot.Paths(changes); len(files) > 0 {
		return files
	}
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
