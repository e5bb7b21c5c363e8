package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/todo/prover"
	"github.com/cairn/cairn/tools/snapshot"
)

// mostEarlierChecks is how many checks of earlier requests are tried after a follow-up.
const mostEarlierChecks = 10

// breakage looks, in copies of the project, for what a run has broken that its own checks do not cover.
type breakage struct{ runner *runner }

// broken is a check that passed before the run and fails after it, or else the doubt on what the run did to tests.
type broken struct {
	check, whose, output string
	doubt                proof.Verdict
}

// find takes a run that cannot be tried for one that broke nothing. Its steps' own verdicts say so.
func (b breakage) find(ctx context.Context, state ledger.State) broken {
	r, judge := b.runner, b.runner.shared.Prover.Judge
	prompt, err := prover.PromptOf(r.shared.Record.Ledger, r.firstPrompt, state)
	if err != nil || !*r.cfg.Prove || b.isKnownToFail() {
		return broken{}
	}
	suite, needed := b.suite(ctx, prompt)
	var found proof.Regression
	if needed {
		found, _ = judge.OldTests(ctx, suite, prompt)
	}
	if found.Broken != "" {
		return broken{check: suite, output: found.Broken}
	}
	for _, step := range b.earlierSteps(prompt, suite) {
		if output, _ := judge.Breaks(ctx, step.Check, prompt); output != "" {
			return broken{check: step.Check, whose: fmt.Sprintf(", the check of step %d (%s),", step.ID, step.Content), output: output}
		}
	}
	return broken{doubt: found.Doubt}
}

// isKnownToFail reports a run that is unfinished whatever else is found.
func (b breakage) isKnownToFail() bool {
	r := b.runner
	return r.goal.command != "" && !r.goal.passed() || slices.ContainsFunc(r.shared.Record.Plan().Steps, func(s todo.Step) bool { return s.Failing })
}

// suite returns the command that runs all the tests, if there is one that may run. None is needed if
// no code has changed, or if it has just passed with no test altered.
func (b breakage) suite(ctx context.Context, prompt proof.Prompt) (command string, needed bool) {
	r, judge := b.runner, b.runner.shared.Prover.Judge
	_, altered, _ := judge.TestChanges(prompt.Unaccepted) // what cannot be read counts as altered
	if code, _ := judge.ChangesCode(prompt.Changes); !code && !altered {
		return "", false
	}
	command = r.goal.command
	if command == "" {
		command = r.usualTests(ctx)
	}
	return command, altered || command != "" && !b.passesNow(command)
}

func (b breakage) passesNow(check string) bool {
	r := b.runner
	return r.goal.passed() && r.goal.command == check ||
		slices.ContainsFunc(r.shared.Record.Plan().Steps, func(s todo.Step) bool { return s.Verified && s.Check == check })
}

// earlierSteps returns, latest first and one for each check, the verified steps of the plan before this
// one, and those of older plans that changed a file which the prompt has changed.
func (b breakage) earlierSteps(prompt proof.Prompt, suite string) (steps []todo.Step) {
	stored, paths := b.runner.shared.Record, snapshot.Paths(prompt.Changes)
	current, plans := stored.Plan(), stored.Plans()
	plans = slices.DeleteFunc(plans, func(plan []todo.Step) bool { return current.Step(plan[0].ID).ID != 0 })
	for i, plan := range slices.Backward(plans) {
		for _, step := range slices.Backward(plan) {
			tried := step.Check == suite || b.passesNow(step.Check) || slices.ContainsFunc(steps, func(s todo.Step) bool { return s.Check == step.Check })
			if len(steps) == mostEarlierChecks || tried || !step.Verified && !step.Stale {
				continue
			}
			changes, _ := stored.Ledger.Work.Changes(ledger.Point{Step: step.ID}) // those that were pruned are long past
			if i == len(plans)-1 || slices.ContainsFunc(changes, func(c snapshot.Change) bool { return slices.Contains(paths, c.Path) }) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}
