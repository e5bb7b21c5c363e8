package todo

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

const (
	stopsKey    = "plan:stops"
	maxRechecks = 3
)

// stops is how often this run has been sent back.
type stops struct {
	// Told is set once the model has been told of open steps, and Done is the steps completed by then.
	Told     bool  `json:"told,omitempty"`
	Done     []int `json:"done,omitempty"`
	Rechecks int   `json:"rechecks,omitempty"`
}

func (c Config) onStop(ctx context.Context, run *agent.Run) error {
	if told, err := tellNews(run); told || err != nil || c.Drafting() || c.Paused() {
		return err
	}
	var count stops
	run.Load(stopsKey, &count)
	failure := c.closeLastStep(ctx, run)
	if err := ctx.Err(); err != nil {
		return err
	}
	plan := Load(run.Thread)
	open := Plan{Steps: plan.open()}
	advanced := count.note(plan)
	var text string
	switch {
	case failure != "" && count.Rechecks < maxRechecks:
		count.Rechecks++
		count.Told = true
		text = failure
	case len(open.Steps) > 0 && (!count.Told || advanced):
		count.Told = true
		text = "You stopped with steps still open. Finish them, or mark them blocked with the reason:\n" + open.String()
	default:
		var err error
		text, err = c.Recheck(ctx, run)
		if text == "" || count.Rechecks == maxRechecks {
			return err
		}
		count.Rechecks++
	}
	if err := run.Save(stopsKey, count); err != nil {
		return err
	}
	return run.Tell(source, text)
}

// note adds the plan's completed steps to Done, and reports whether any was new.
func (s *stops) note(plan Plan) (advanced bool) {
	for _, step := range plan.Steps {
		if step.Status == Completed && !slices.Contains(s.Done, step.ID) {
			s.Done = append(s.Done, step.ID)
			advanced = true
		}
	}
	return advanced
}

// closeLastStep runs the check of the one open step, if there is new work for it to look at.
// That saves the round in which the model would only say so. It returns the failure, if there is one.
func (c Config) closeLastStep(ctx context.Context, run *agent.Run) string {
	plan := Load(run.Thread)
	open := plan.open()
	if c.Worked == nil || len(open) != 1 {
		return ""
	}
	last := open[0]
	if last.Status != InProgress || last.Check == "" || !c.Worked(last) || last.Failing && plan.past(last.ID).FailedAt == c.Version(ctx) {
		return ""
	}
	_, err := c.Complete(ctx, run, last.ID)
	if now := Load(run.Thread).Current(); err == nil || now.Failures == last.Failures {
		return "" // it passed, or did not run
	}
	return "You stopped, but " + err.Error()
}

// stopIfAnswered ends the run with this reply, if the reply has the model's answer and its last
// call has just finished the plan.
func (c Config) stopIfAnswered(ctx context.Context, run *agent.Run, plan Plan) {
	if c.Worked == nil || len(plan.Steps) == 0 || !plan.Finished() {
		return
	}
	for _, m := range slices.Backward(run.Messages()) {
		if m.Failed {
			return // the model has yet to see that
		}
		if m.Role == agent.RoleAssistant {
			text := strings.TrimSpace(m.Text)
			leadsIn := strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：")
			if text != "" && !leadsIn && len(m.Calls) > 0 && m.Calls[len(m.Calls)-1].ID == agent.CallID(ctx) {
				run.StopAfterCalls()
			}
			return
		}
	}
}
