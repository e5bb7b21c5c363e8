package proof

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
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
	// Broken is the output of a suite that passed at the prompt, and fails now.
	Broken string
	// Doubt is set if it passes now only because tests were changed.
	Doubt Verdict
}

// OldTests runs a suite with the tests as they were, so that no narrow check can hide a broken or a deleted one.
// With no suite, to delete or to skip a test is doubtful by itself. A suite that cannot be tried shows nothing.
func (j *Judge) OldTests(ctx context.Context, suite string, prompt Prompt) (Regression, error) {
	tests, _, err := j.split(prompt.Unaccepted)
	if err != nil {
		return Regression{}, err
	}
	if suite == "" {
		return j.silenced(tests)
	}
	withOldTests, _, err := j.takeBack(prompt.Now, tests)
	if err != nil {
		return Regression{}, err
	}
	old, broken, err := j.brokenSince(ctx, suite, withOldTests, prompt)
	if !broken {
		return Regression{}, err
	}
	now, err := j.Run(ctx, suite, prompt.Now)
	switch {
	case err != nil:
		return Regression{}, ctx.Err()
	case !now.Passed:
		return Regression{Broken: old.Output}, nil
	}
	return Regression{Doubt: doubtful("tests changed: `"+suite+"` fails with "+list(snapshot.Paths(tests))+" put back", tests)}, nil
}

// Breaks returns the output of a check that passed before the prompt, and fails after it. Otherwise it returns "".
func (j *Judge) Breaks(ctx context.Context, check string, prompt Prompt) (string, error) {
	trial, broken, err := j.brokenSince(ctx, check, prompt.Now, prompt)
	if !broken {
		return "", err
	}
	return trial.Output + "\n", nil
}

// brokenSince tries a check on a tree, and if it fails there, on the project as it was before the prompt.
func (j *Judge) brokenSince(ctx context.Context, check string, tree snapshot.Tree, prompt Prompt) (_ Trial, broken bool, err error) {
	trial, err := j.Run(ctx, check, tree)
	if err != nil || trial.Passed {
		return trial, false, ctx.Err()
	}
	earlier, err := j.before(ctx, check, prompt)
	return trial, err == nil && earlier.Passed, ctx.Err()
}

func (j *Judge) before(ctx context.Context, check string, prompt Prompt) (Trial, error) {
	atPrompt, _, err := j.takeBack(prompt.Now, prompt.Changes)
	if err != nil {
		return Trial{}, err
	}
	return j.Run(ctx, check, atPrompt)
}

// FailedBefore reports whether a check that has failed with output did so before the prompt too, with no failure fewer.
func (j *Judge) FailedBefore(ctx context.Context, check, output string, prompt Prompt) bool {
	earlier, err := j.before(ctx, check, prompt)
	if err != nil || earlier.Passed {
		return false
	}
	known := failuresIn(earlier.Output)
	return !slices.ContainsFunc(failuresIn(output), func(failure string) bool { return !slices.Contains(known, failure) })
}

var (
	// failureLine is how the usual test runners name a test that fails, or a file that does not build.
	failureLine = lazily(`(?m)^\s*(--- FAIL: \S+|FAIL(ED)?:? +[^\s(]\S*|FAIL\t\S+( \[.*\])?|ERROR:? \S+|not ok \d* ?.*|test \S+ \.\.\. FAILED|[✕×✖●] .*|error(\[\w+\])?: .*|\[ERROR\] +\S+)`)
	number      = lazily(`\b\d[\d.]*\s*m?s\b|^not ok \d+`)
	skip        = lazily(`(?i)\b(skip\w*|xfail|expectedFailure|xit|xdescribe|xtest|disabled|GTEST_SKIP)\b|#\[ignore|@Ignore|\.todo\(`)
)

// ShowsFailure reports whether the output of tests names one that fails, whatever a pipe has made of their exit code.
func ShowsFailure(output string) bool { return failureLine().MatchString(output) }

func failuresIn(output string) (failures []string) {
	for _, line := range failureLine().FindAllString(output, -1) {
		failures = append(failures, number().ReplaceAllString(strings.TrimSpace(line), ""))
	}
	return failures
}

// silenced doubts the changes that skip a test which was there before, or leave fewer tests than there were.
func (j *Judge) silenced(tests []snapshot.Change) (Regression, error) {
	var skipping, losing []snapshot.Change
	gained := 0
	for _, c := range tests {
		before, after, err := j.Files.Texts(c)
		if err != nil {
			return Regression{}, err
		}
		more := len(definition().FindAllString(after, -1)) - len(definition().FindAllString(before, -1))
		if more < 0 {
			losing = append(losing, c)
		}
		if before != "" && len(skip().FindAllString(after, -1)) > len(skip().FindAllString(before, -1)) {
			skipping = append(skipping, c)
		}
		gained += more
	}
	switch {
	case len(skipping) > 0:
		return Regression{Doubt: doubtful("tests changed: a test is skipped in "+list(snapshot.Paths(skipping)), skipping)}, nil
	case len(losing) > 0 && (gained < 0 || j.losesName(tests)):
		return Regression{Doubt: doubtful("tests changed: a test is deleted from "+list(snapshot.Paths(losing)), losing)}, nil
	}
	return Regression{}, nil
}

// losesName reports whether a test's first line is gone from all the files, and has not only moved to another.
func (j *Judge) losesName(tests []snapshot.Change) bool {
	counts := map[string]int{}
	for _, c := range tests {
		before, after, _ := j.Files.Texts(c) // they have been read before
		for _, line := range definition().FindAllString(before, -1) {
			counts[strings.TrimSpace(line)]++
		}
		for _, line := range definition().FindAllString(after, -1) {
			counts[strings.TrimSpace(line)]--
		}
	}
	for _, lost := range counts {
		if lost > 0 {
			return true
		}
	}
	return false
}

func doubtful(why string, tests []snapshot.Change) Verdict {
	return Verdict{todo.Verdict{Proof: todo.Doubtful, Why: why}, tests}
}
