package todo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// passingLines is how much of a passing check's output the model sees: enough to notice that no test ran.
const passingLines = 5

// Complete runs a step's check and completes the step if it passes, as todo_update does.
// The end of the check's output and the error are for the model.
func (c Config) Complete(ctx context.Context, run *agent.Run, id int) (output string, err error) {
	c = c.withDefaults()
	plan := Load(run.Thread)
	s, err := plan.step(id)
	if err != nil {
		return "", err
	}
	var result agent.Result
	if s.Check != "" {
		result = c.RunCheck(ctx, *s)
	}
	outcome := c.outcomeOf(ctx, s.Check, result)
	err = c.Change(run, func(p *Plan) error {
		p.recordCheck(outcome, []int{id})
		if outcome.passed {
			p.startNext(p.index(id))
		}
		return nil
	})
	switch {
	case err != nil:
		return "", err
	case outcome.passed:
		return lastLines(result.Output), nil
	case !outcome.ran:
		return "", fmt.Errorf("step %d stays in progress, because its check `%s` did not run:\n%s", id, s.Check, result.Output)
	case c.Worked != nil && !c.Worked(*s):
		return "", fmt.Errorf("step %d stays in progress, because its check `%s` failed. No file has been changed for it yet: do its work first.\n%s", id, s.Check, result.Output)
	}
	return "", fmt.Errorf("step %d stays in progress, because its check `%s` failed. Fix the cause, not the check:\n%s", id, s.Check, result.Output)
}

func lastLines(output string) string {
	const mostBytes = 400
	if output == "" || output == "(no output)" {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	end := strings.Join(lines[max(0, len(lines)-passingLines):], "\n")
	return "\nThe check's output ends:\n" + strings.ToValidUTF8(end[max(0, len(end)-mostBytes):], "")
}

// checkOutcome is what one run of a check showed.
type checkOutcome struct {
	check string
	// ran is false after a refusal or an interrupt, which say nothing about the step.
	ran, passed bool
	// version is the state of the files afterwards.
	version int
}

func (c Config) outcomeOf(ctx context.Context, check string, result agent.Result) checkOutcome {
	return checkOutcome{check: check, ran: ctx.Err() == nil && !result.Refused(), passed: !result.Failed, version: c.Changes()}
}

// recordCheck applies an outcome to the steps in ids that still have that check. A pass also
// counts for other completed steps with the same check.
func (p *Plan) recordCheck(outcome checkOutcome, ids []int) {
	for i := range p.Steps {
		s := &p.Steps[i]
		past, named := p.past(s.ID), slices.Contains(ids, s.ID)
		switch {
		case s.Check != outcome.check:
		case outcome.passed && (named || s.Status == Completed):
			past.Passed, past.PassedAt = outcome.check, outcome.version
			s.Failing, s.Stale = false, false
			p.move(s, Completed)
		case !named:
		case !outcome.ran:
			past.Passed = ""
			p.updateVerdict(s)
		default:
			if s.CheckBy == ByModel && s.Replaced == "" {
				past.Failed = outcome.check
			}
			past.Kept, past.FailedAt = true, outcome.version
			s.Failing = true
			s.Failures++
			p.move(s, InProgress)
		}
	}
}

// Recheck runs the checks of the completed steps again, if files have changed since they passed.
// It returns what to tell the model about those that now fail.
func (c Config) Recheck(ctx context.Context, run *agent.Run) (string, error) {
	c = c.withDefaults()
	failures, err := c.recheck(ctx, run, Load(run.Thread).Steps)
	if failures != "" || err != nil {
		return failures, err
	}
	// One check may have changed what an earlier one looks at.
	failures, err = c.recheck(ctx, run, Load(run.Thread).Steps)
	if failures != "" || err != nil {
		return failures, err
	}
	return "", c.settle(run)
}

// settle counts every pass for the files as they are now. Each check has passed after all the others
// ran, and those that write a log would otherwise make each other stale for ever.
func (c Config) settle(run *agent.Run) error {
	plan := Load(run.Thread)
	var passedAt []int
	for _, s := range plan.Steps {
		if s.Verified {
			passedAt = append(passedAt, plan.past(s.ID).PassedAt)
		}
	}
	if len(slices.Compact(passedAt)) < 2 {
		return nil
	}
	version := c.Changes()
	return c.Change(run, func(p *Plan) error {
		for _, s := range p.Steps {
			if s.Verified {
				p.past(s.ID).PassedAt = version
			}
		}
		return nil
	})
}

// recheck runs each distinct check of those steps once.
func (c Config) recheck(ctx context.Context, run *agent.Run, steps []Step) (string, error) {
	steps = slices.DeleteFunc(steps, func(s Step) bool { return s.Status != Completed || s.Check == "" })
	if len(steps) == 0 {
		return "", nil
	}
	plan, version := Load(run.Thread), c.Changes()
	var firsts []Step
	idsOf := map[string][]int{}
	for _, s := range steps {
		if past := plan.past(s.ID); past.Passed == s.Check && past.PassedAt == version && !s.Stale {
			continue
		}
		if idsOf[s.Check] == nil {
			firsts = append(firsts, s)
		}
		idsOf[s.Check] = append(idsOf[s.Check], s.ID)
	}
	var failures []string
	for _, first := range firsts {
		result := c.RunCheck(ctx, first)
		outcome := c.outcomeOf(ctx, first.Check, result)
		err := c.Change(run, func(p *Plan) error {
			p.recordCheck(outcome, idsOf[first.Check])
			return nil
		})
		if err = errors.Join(err, ctx.Err()); err != nil {
			return "", err
		}
		if outcome.ran && !outcome.passed {
			failures = append(failures, fmt.Sprintf("Step %s is open again: `%s` fails after later changes.\n%s",
				strings.Trim(fmt.Sprint(idsOf[first.Check]), "[]"), first.Check, result.Output))
		}
	}
	return strings.Join(failures, "\n\n"), nil
}
