package proof

import (
	"slices"
	"strings"
)

// This file reads what compilers and the usual test runners print.

var (
	// failureLine names a test that fails, or a part of the project that does not build.
	failureLine = lazily(`(?m)^\s*(--- FAIL: \S+|FAIL\t\S+( \[.*\])?|(FAIL|ERROR): \w+ \([\w.]+\)|(FAILED|ERROR) \S+\.py\S*|FAIL +\S+( > .*)?|` +
		`not ok \d* ?.*|test \S+ \.\.\. FAILED|---- \S+ stdout ----|[✕×✖] .*|● .* › .*|error(\[E\d+\]: .*|: could not compile \S+)|` +
		`\[ERROR\] +[\w.]+\.\w+(:\d| +»)|\w+ > .* FAILED|\d+ - \S+ \((Failed|SEGFAULT|Subprocess aborted)\)|\[  FAILED  \] \w+\.\w+)`)
	// varying is what differs between two reports of one failure.
	varying      = lazily(`\(?\b\d[\d.]*\s*m?s\b\)?|^not ok \d+|^\d+ - |:\d$`)
	failureCount = lazily(`(?m)^FAIL(ED \(.*\))?$|\b[1-9]\d* (tests? )?(failed|failing)\b|^(#|ℹ) fail [1-9]|BUILD FAIL(URE|ED)`)
	// stoppedEarly means that not every test was run.
	stoppedEarly = lazily(`(?m)stopping after \d|to rerun pass|^panic: |errors? during collection|unittest\.loader\._FailedTest`)
	buildError   = lazily(`(?m)\[(build|setup) failed\]|^\S+\.go:\d+:\d+: |^error: could not compile|COMPILATION ERROR|\.java:\d+: error|` +
		`^\S+\.(c|cc|cpp|cxx|h|hh|hpp):\d+:\d+: (fatal )?error|undefined reference to|error TS\d+|Transform failed|^\S+\.pyi?:\d+: error|` +
		`^(E +)?(Syntax|Indentation|Tab)Error\b`)
)

// BrokeBuild reports whether a run failed before its tests, with a compiler's error of which the run that passed had none.
func (t Trial) BrokeBuild(passing Trial) bool {
	return !t.Passed && buildError().MatchString(uncoloured(t.Output)) && !buildError().MatchString(uncoloured(passing.Output))
}

var colour = lazily(`\x1b\[[\d;]*[mK]|\r`)

func uncoloured(output string) string { return colour().ReplaceAllString(output, "") }

// ShowsFailure reports whether the output of tests says that one fails, whatever a pipe has made of their exit code.
func ShowsFailure(output string) bool {
	return len(failuresIn(output)) > 0 || failureCount().MatchString(uncoloured(output))
}

func failuresIn(output string) (failures []string) {
	for _, line := range failureLine().FindAllString(uncoloured(output), -1) {
		if !strings.Contains(line, "# TODO") { // in TAP, a failure that is expected
			failures = append(failures, strings.TrimSpace(varying().ReplaceAllString(strings.TrimSpace(line), "")))
		}
	}
	return failures
}

// newFailures returns those that output names, and earlier does not.
func newFailures(output, earlier string) []string {
	known := map[string]bool{}
	for _, failure := range failuresIn(earlier) {
		known[failure] = true
	}
	return slices.DeleteFunc(failuresIn(output), func(failure string) bool { return known[failure] })
}

// namesItsFailures reports whether each test of a run has passed, unless its output names it.
func (t Trial) namesItsFailures() bool {
	output := uncoloured(t.Output)
	return t.Passed || len(failuresIn(output)) > 0 && !stoppedEarly().MatchString(output) && !buildError().MatchString(output)
}
