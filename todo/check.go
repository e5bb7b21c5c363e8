package todo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

const (
	checkSeconds = 600
	// passingLines is how much of a passing check's output the model sees: enough to notice that no test ran.
	passingLines = 5
)

// CheckCall is a step's check as a call of the agent's bash tool, for up to ten minutes.
func CheckCall(step Step) agent.Call {
	call := agent.NewCall("bash", map[string]any{"command": step.Check, "timeout": checkSeconds})
	call.Check, call.Approved = true, step.CheckBy == ByUser
	return call
}

// CheckRun is how one run of a check went. A result that is [agent.Result.Refused] says nothing of the step.
type CheckRun struct {
	agent.Result
	// Version is that of the files that the result belongs to.
	Version int
	// Began is an earlier version from which only the check's own output leads to that, if there is one.
	Began int
	// Proving means that the verdict on a pass is going to be worked out.
	Proving bool
}

func (c Config) runCheck(ctx context.Context, run *agent.Run, step Step) CheckRun {
	ran := c.RunCheck(ctx, run, step)
	if ctx.Err() != nil && ran.Failed {
		ran.Result = agent.Refusef("it was interrupted")
	}
	return ran
}

// Complete runs a step's check and completes the step if it passes, as todo_update does.
// The end of the check's output and the error are for the model.
func (c Config) Complete(ctx context.Context, run *agent.Run, id int) (output string, err error) {
	c = c.withDefaults()
	plan := Load(run.Thread)
	s, err := plan.step(id)
	if err != nil {
		return "", err
	}
	var result CheckRun
	if s.Check != "" {
		result = c.runCheck(ctx, run, *s)
	}
	err = c.Change(run, func(p *Plan) error {
		p.recordCheck(s.Check, result, []int{id})
		if !result.Failed {
			p.startNext(p.index(id))
		}
		return nil
	})
	switch {
	case err != nil:
		return "", err
	case !result.Failed:
		return lastLines(result.Output), nil
	case result.Refused():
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

// recordCheck applies a run of a check to the steps in ids that still have that check. A pass also
// counts for other completed steps with the same check.
func (p *Plan) recordCheck(check string, ran CheckRun, ids []int) {
	for i := range p.Steps {
		s := &p.Steps[i]
		past, named := p.past(s.ID), slices.Contains(ids, s.ID)
		switch {
		case s.Check != check:
		case !ran.Failed && (named || s.Status == Completed):
			past.Passed, past.PassedAt, past.Proving = check, ran.Version, ran.Proving
			s.Failing, s.Stale = false, false
			p.move(s, Completed)
		case !named:
		case ran.Refused():
			past.Passed = ""
			p.updateVerdict(s)
		default:
			if s.CheckBy != ByUser && s.Replaced == "" {
				past.Failed = check
			}
			past.Kept, past.FailedAt = true, ran.Version
			s.Failing = true
			s.Failures++
			p.move(s, InProgress)
		}
	}
}
