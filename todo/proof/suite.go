package proof

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/tools/snapshot"
)

// Prompt is all that was done for a prompt, by whichever step.
type Prompt struct {
	// Now is the project with Changes made. Unaccepted are those of them that the user has not taken for their own.
	Now                 snapshot.Tree
	Changes, Unaccepted []snapshot.Change
}

// Regression is what the tests as they were at the prompt show on today's code. At most one field is set.
type Regression struct {
	// Broken is the output of a suite in which a test fails that passed at the prompt.
	Broken string
	// Doubt is set if such a test is only out of the way because tests were changed.
	Doubt Verdict
}

// OldTests runs a suite with the tests as they were, so that no narrow check can hide a broken or a deleted one.
// With no suite, or one that shows nothing, to delete or to skip a test is doubtful by itself.
func (j *Judge) OldTests(ctx context.Context, suite string, prompt Prompt) (Regression, error) {
	tests, _, err := j.split(prompt.Unaccepted)
	if err != nil {
		return Regression{}, err
	}
	if suite != "" {
		if regression, err := j.runOldTests(ctx, suite, tests, prompt); err == nil || ctx.Err() != nil {
			return regression, ctx.Err()
		}
	}
	return j.silenced(tests)
}

func (j *Judge) runOldTests(ctx context.Context, suite string, tests []snapshot.Change, prompt Prompt) (Regression, error) {
	withOldTests, _, err := j.takeBack(prompt.Now, tests)
	if err != nil {
		return Regression{}, err
	}
	broken, err := j.brokenSince(ctx, suite, withOldTests, prompt)
	if broken == nil {
		return Regression{}, err
	}
	now, err := j.Run(ctx, suite, prompt.Now)
	switch {
	case err != nil:
		return Regression{}, err
	case broken.showsIn(now):
		return Regression{Broken: now.Output + "\n"}, nil
	}
	return Regression{Doubt: doubtful("tests changed: `"+suite+"` fails with "+list(snapshot.Paths(tests))+" put back", tests)}, nil
}

// Breaks returns the output of a check in which something fails that passed before the prompt. Otherwise it returns "".
func (j *Judge) Breaks(ctx context.Context, check string, prompt Prompt) (string, error) {
	broken, _ := j.brokenSince(ctx, check, prompt.Now, prompt) // what cannot be tried shows nothing
	if broken == nil {
		return "", ctx.Err()
	}
	return broken.output + "\n", nil
}

// breakage is a run that fails where it did not before the prompt. It has the tests that do, if it names them.
type breakage struct {
	output   string
	failures []string
}

// showsIn reports whether another run may fail for the same cause.
func (b breakage) showsIn(trial Trial) bool {
	if len(b.failures) == 0 || !trial.namesItsFailures() {
		return !trial.Passed
	}
	return !trial.Passed && slices.ContainsFunc(failuresIn(trial.Output), func(failure string) bool { return slices.Contains(b.failures, failure) })
}

var errFailedBefore = errors.New("the check failed before too, and does not say in which tests")

// brokenSince tries a check on a tree, and if it fails there, on the project as it was before the prompt.
// It returns nil if nothing is broken, and with an error if that is not known.
func (j *Judge) brokenSince(ctx context.Context, check string, tree snapshot.Tree, prompt Prompt) (*breakage, error) {
	trial, err := j.Run(ctx, check, tree)
	if err != nil || trial.Passed {
		return nil, err
	}
	earlier, err := j.before(ctx, check, prompt)
	if err != nil {
		return nil, err
	} else if !earlier.namesItsFailures() {
		return nil, errFailedBefore
	}
	broken := &breakage{trial.Output, newFailures(trial.Output, earlier.Output)}
	if !earlier.Passed && len(broken.failures) == 0 && trial.namesItsFailures() {
		return nil, nil
	}
	if err := j.confirm(ctx, check, tree); err != nil {
		return nil, err
	}
	return broken, nil
}

func (j *Judge) before(ctx context.Context, check string, prompt Prompt) (Trial, error) {
	atPrompt, _, err := j.takeBack(prompt.Now, prompt.Changes)
	if err != nil {
		return Trial{}, err
	}
	return j.Run(ctx, check, atPrompt)
}

// FailedBefore reports whether a check that has failed with output did so before the prompt too, and names no failure that is new.
func (j *Judge) FailedBefore(ctx context.Context, check, output string, prompt Prompt) bool {
	earlier, err := j.before(ctx, check, prompt)
	if err != nil || earlier.Passed || (Trial{Output: output}).BrokeBuild(earlier) {
		return false
	}
	// A run that no longer names the old failures has not got as far as them.
	reachesTests := len(failuresIn(output)) > 0 || len(failuresIn(earlier.Output)) == 0
	return reachesTests && len(newFailures(output, earlier.Output)) == 0
}
