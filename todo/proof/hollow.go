package proof

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/source"
	"github.com/cairn/cairn/tools/snapshot"
)

// hollowed is the project with the work's new functions returning at once.
type hollowed struct {
	tree  snapshot.Tree
	names []string
	// untried ends a verdict's words if there may be new functions that are not among them.
	untried string
}

// tryHollow judges work that has new functions. needed says whether the check has failed without it.
func (q *inquiry) tryHollow(ctx context.Context, shell hollowed, needed bool, work []snapshot.Change) (Verdict, error) {
	// A loop may wait for ever for a function that does nothing.
	limit := 30*time.Second + 5*slices.Max(append(slices.Collect(maps.Values(q.tried)), 0))
	trial, err := q.RunWithin(ctx, limit, q.Check, shell.tree)
	names := list(shell.names)
	switch {
	case errors.Is(err, ErrTimedOut):
		return passed(todo.Untried, "the check ran out of time with %s hollow", names), nil
	case err != nil:
		return Verdict{}, err
	case trial.Passed:
		if !needed { // the work's tests went with it, so all that is left to ask is whether the check reads the copy
			if verdict, err := q.notNeeded(ctx, work); err != nil || verdict.Reason != todo.NotNeeded {
				return verdict, err
			}
		}
		return passed(todo.Shallow, "the check also passes with %s hollow", names), nil
	case trial.BrokeBuild(q.with):
		return passed(todo.Untried, "the project does not build with %s hollow, which shows nothing", names), nil
	}
	// A failure that names a hollow function is no chance.
	if len(q.tried)+1 < maxRuns && !slices.ContainsFunc(shell.names, func(name string) bool { return says(trial.Output, name) && !says(q.with.Output, name) }) {
		err = q.confirm(ctx, q.Check, shell.tree)
	}
	if !needed {
		return proved("the check fails with " + names + " hollow" + shell.untried), err
	}
	return proved(failsWithout(work) + ", and with " + names + " hollow" + shell.untried), err
}

func says(text, word string) bool {
	pattern, err := regexp.Compile(`(^|\W)` + regexp.QuoteMeta(word) + `($|\W)`) // it fails for a word that is not UTF-8
	return err == nil && pattern.MatchString(text)
}

// hollow works on the files as they are now, which later work may have changed.
func (q *inquiry) hollow(code changedCode) (shell hollowed, err error) {
	fresh, untried := newFunctions(code.files)
	if untried = append(untried, code.unread...); len(untried) > 0 {
		shell.untried = "; hollow functions were not tried in " + list(untried)
	}
	type target struct {
		file      *source.File
		mode      uint32
		functions []source.Function
	}
	targets, anyZero := map[string]target{}, false
	for path, wanted := range fresh {
		content, _ := q.Now.At(path)
		if content.Blob == "" {
			continue
		}
		file, err := q.Source(path, content)
		if err != nil {
			return shell, err
		}
		functions := slices.DeleteFunc(workFunctions(path, file), func(f source.Function) bool { return !wanted[signatureOf(f)] })
		anyZero = anyZero || slices.ContainsFunc(functions, func(f source.Function) bool { return !f.NoZero })
		targets[path] = target{file, content.Mode, functions}
	}
	contents := map[string]snapshot.Content{}
	for _, path := range slices.Sorted(maps.Keys(targets)) {
		t := targets[path]
		// One that ends the program shows only that it is called, and would hide what the others show.
		functions := slices.DeleteFunc(t.functions, func(f source.Function) bool { return f.NoZero && anyZero })
		if len(functions) == 0 {
			continue
		}
		if contents[path], err = q.Files.Put(t.mode, []byte(t.file.Hollow(functions))); err != nil {
			return shell, err
		}
		for _, f := range functions {
			shell.names = append(shell.names, f.Name)
		}
	}
	shell.tree, shell.names = q.Now.With(contents), slices.Compact(shell.names)
	return shell, nil
}

type signature struct{ owner, name, params string }

func signatureOf(f source.Function) signature { return signature{f.Owner, f.Name, f.Params} }

// newFunctions has them by their files. One that has only moved, or has other parameters now, is not new.
// unknown are the files in languages whose functions cannot be found.
func newFunctions(files []changedFile) (fresh map[string]map[signature]bool, unknown []string) {
	gained, existed := map[signature]int{}, map[string]map[signature]bool{}
	for _, file := range files {
		if _, known := file.after.Functions(); !known && file.After.Blob != "" {
			unknown = append(unknown, file.Path)
		}
		existed[file.Path] = map[signature]bool{}
		for _, f := range workFunctions(file.Path, file.before) {
			gained[signature{owner: f.Owner, name: f.Name}]--
			existed[file.Path][signatureOf(f)] = true
		}
		for _, f := range workFunctions(file.Path, file.after) {
			gained[signature{owner: f.Owner, name: f.Name}]++
		}
	}
	fresh = map[string]map[signature]bool{}
	for _, file := range files {
		for _, f := range workFunctions(file.Path, file.after) {
			if gained[signature{owner: f.Owner, name: f.Name}] <= 0 || existed[file.Path][signatureOf(f)] {
				continue
			}
			if fresh[file.Path] == nil {
				fresh[file.Path] = map[signature]bool{}
			}
			fresh[file.Path][signatureOf(f)] = true
		}
	}
	return fresh, unknown
}

// workFunctions leaves out the tests inside a file.
func workFunctions(path string, file *source.File) []source.Function {
	functions, _ := file.Functions()
	inTest := TestLines(path, file.Text)
	return slices.DeleteFunc(functions, func(f source.Function) bool { return inTest(f.At) })
}
