package todo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// prove runs a step's check and completes the step if it passes. The error is for the model.
func (c Config) prove(ctx context.Context, run *agent.Run, id int) error {
	plan := Load(run.Thread)
	s, err := plan.step(id)
	if err != nil {
		return err
	}
	result := c.RunCheck(ctx, *s)
	if err := change(run, func(p *Plan) error {
		c.settle(p, s.Check, []int{id}, result, ran(ctx, result))
		if !result.Failed {
			p.startNext(p.index(id))
		}
		return nil
	}); err != nil {
		return err
	}
	switch {
	case !result.Failed:
		return nil
	case !ran(ctx, result):
		return fmt.Errorf("step %d stays in progress, because its check `%s` did not run:\n%s", id, s.Check, result.Output)
	}
	return fmt.Errorf("step %d stays in progress, because its check `%s` failed. Mend the cause, not the check:\n%s", id, s.Check, result.Output)
}

// ran tells a verdict from a refusal or an interrupt, which says nothing about the step.
func ran(ctx context.Context, result agent.Result) bool {
	return ctx.Err() == nil && !result.Refused()
}

// settle applies one run of check to the steps in ids that still have it.
func (c Config) settle(p *Plan, check string, ids []int, result agent.Result, ran bool) {
	for i := range p.Steps {
		s, past := &p.Steps[i], p.past(p.Steps[i].ID)
		switch {
		case s.Check != check:
		case !result.Failed && (slices.Contains(ids, s.ID) || s.Status == Completed):
			s.Status, s.Failing, past.Passed, past.PassedAt = Completed, false, check, c.Changes()
		case !slices.Contains(ids, s.ID):
		case !ran:
			past.Passed = ""
		default:
			s.Status, s.Failing, past.Passed, past.Kept = InProgress, true, "", true
			if s.CheckBy == ByModel && s.Replaced == "" {
				past.Failed = check
			}
		}
		p.judge(s)
	}
}

// recheck runs once more each distinct check of steps that passed before later changes to files,
// and returns what to tell the model about those that now fail.
func (c Config) recheck(ctx context.Context, run *agent.Run, steps []Step) (string, error) {
	plan, changes := Load(run.Thread), c.Changes()
	var stale []Step
	for _, s := range steps {
		if past := plan.past(s.ID); s.Status == Completed && s.Check != "" && (past.Passed != s.Check || past.PassedAt != changes) {
			stale = append(stale, s)
		}
	}
	var failures []string
	for len(stale) > 0 {
		first, ids := stale[0], []int{}
		stale = slices.DeleteFunc(stale, func(s Step) bool {
			if s.Check == first.Check {
				ids = append(ids, s.ID)
			}
			return s.Check == first.Check
		})
		result := c.RunCheck(ctx, first)
		err := change(run, func(p *Plan) error { c.settle(p, first.Check, ids, result, ran(ctx, result)); return nil })
		if err = errors.Join(err, ctx.Err()); err != nil {
			return "", err
		}
		if result.Failed && ran(ctx, result) {
			failures = append(failures, fmt.Sprintf("Step %s is open again: `%s` fails after later changes.\n%s",
				strings.Trim(fmt.Sprint(ids), "[]"), first.Check, result.Output))
		}
	}
	return strings.Join(failures, "\n\n"), nil
}
