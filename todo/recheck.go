package todo

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
)

// Recheck runs the checks of the completed steps again, if files have changed since they passed.
// It returns what to tell the model about those that now fail.
func (c Config) Recheck(ctx context.Context, run *agent.Run) (string, error) {
	c = c.withDefaults()
	failures, err := c.recheck(ctx, run, Load(run.Thread).Steps, false)
	if failures != "" || err != nil {
		return failures, err
	}
	// One check may have changed what an earlier one looks at. After this second round each has passed
	// after the others, and those that write a log must not make each other stale for ever.
	return c.recheck(ctx, run, Load(run.Thread).Steps, true)
}

// recheck runs each distinct check of those steps once. With keepPasses, a check's own output makes no other step stale.
func (c Config) recheck(ctx context.Context, run *agent.Run, steps []Step, keepPasses bool) (string, error) {
	steps = slices.DeleteFunc(steps, func(s Step) bool { return s.Status != Completed || s.Check == "" })
	if len(steps) == 0 {
		return "", nil
	}
	plan, version := Load(run.Thread), c.Version(ctx)
	var firsts []Step
	idsOf := map[string][]int{}
	for _, s := range steps {
		if past := plan.past(s.ID); past.Passed == s.Check && (past.PassedAt == version && !s.Stale || past.Mended) {
			continue
		}
		if idsOf[s.Check] == nil {
			firsts = append(firsts, s)
		}
		idsOf[s.Check] = append(idsOf[s.Check], s.ID)
	}
	var failures []string
	for _, first := range firsts {
		ran, ids := c.runCheck(ctx, run, first), idsOf[first.Check]
		fails := ran.Failed && !ran.Refused()
		mended := fails && c.wantedFailure(plan, first)
		err := c.Change(run, func(p *Plan) error {
			if mended {
				p.markMended(ids)
				return nil
			}
			p.recordCheck(first.Check, ran, ids)
			if keepPasses && !ran.Failed {
				p.carryPasses(ran)
			}
			return nil
		})
		if err = errors.Join(err, ctx.Err()); err != nil {
			return "", err
		}
		if fails && !mended {
			failures = append(failures, fmt.Sprintf("Step %s is open again: `%s` fails after later changes.\n%s",
				strings.Trim(fmt.Sprint(ids), "[]"), first.Check, ran.Output))
		}
	}
	return strings.Join(failures, "\n\n"), nil
}

// carryPasses counts the passes on the files that a check began with for those that it left.
func (p *Plan) carryPasses(ran CheckRun) {
	for _, s := range p.Steps {
		if past := p.past(s.ID); past.PassedAt == ran.Began {
			past.PassedAt = ran.Version
		}
	}
	p.MarkStale(ran.Version)
}

// expectsFailure matches the ways in which a command says that another is to fail.
var expectsFailure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[;&|({]\s*|\bif\s+)!\s|\$\?"?\s*(-ne|!=|-gt|(-eq|==?)\s*"?[1-9])|grep\b.*(?i:fail|error|undefined)|(&&|then)\s*(exit 1|false)`)
})

// wantedFailure reports a step that wrote a failing test, for a later one to make pass.
func (c Config) wantedFailure(plan Plan, step Step) bool {
	later := plan.Steps[plan.index(step.ID)+1:]
	return c.OnlyChangedTests != nil && expectsFailure().MatchString(step.Check) && c.OnlyChangedTests(step) &&
		slices.ContainsFunc(later, func(s Step) bool { return s.Status == Completed && s.Check != "" })
}

func (p *Plan) markMended(ids []int) {
	for _, id := range ids {
		if i := p.index(id); i >= 0 {
			p.Steps[i].Stale = false
			p.changePast(id, func(past *stepPast) { past.Mended = true })
			p.SetVerdict(id, p.Steps[i].Check, Pass{}, Verdict{Passed, NoCode, "its test failed, as it was meant to, until a later step made it pass"})
		}
	}
}
