package todo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

const (
	instructions = "Before any work of several steps, make a plan with todo_write, and mark each step with todo_update as soon as it is done. " +
		"Give a step a check wherever you can: a quick command that would fail if the step were not done."

	source       = "plan"
	stopsKey     = "plan:stops"
	maxRechecks  = 3
	checkSeconds = 600
)

// Config adjusts a planner. The zero value works, with no reminder.
type Config struct {
	// ReminderRounds is how many tool rounds may pass without a plan update before a reminder.
	ReminderRounds int
	// RunCheck runs a step's check. A result with the metadata "refused" is no verdict.
	// The default is [CallBash].
	RunCheck func(ctx context.Context, step Step) agent.Result
	// Changes counts changes to files. Checks that passed at another count run again at the end.
	Changes func() int
	// Drafting reports that a plan is all that is wanted, so open steps do not send the model back.
	Drafting func() bool
}

// Planner gives an agent the plan's tools, with a reminder after three rounds.
func Planner() agent.Middleware { return Config{ReminderRounds: 3}.Planner() }

// CallBash runs a step's check as a call of the agent's bash tool, for up to ten minutes.
func CallBash(ctx context.Context, step Step) agent.Result {
	return agent.RunFrom(ctx).Call(ctx, "bash", map[string]any{"command": step.Check, "timeout": checkSeconds})
}

// Planner gives an agent the plan's tools.
func (c Config) Planner() agent.Middleware {
	if c.RunCheck == nil {
		c.RunCheck = CallBash
	}
	if c.Changes == nil {
		c.Changes = func() int { return 0 }
	}
	return agent.Middleware{System: instructions, Tools: c.tools(),
		BeforeAgent: begin, OnPrompt: startAfresh, BeforeModel: c.beforeModel, OnStop: c.onStop}
}

// stops is how often this run has been sent back.
type stops struct {
	// Told is set once the model has been told of open steps, and Done is the steps completed by then.
	Told     bool  `json:"told,omitempty"`
	Done     []int `json:"done,omitempty"`
	Rechecks int   `json:"rechecks,omitempty"`
}

func begin(_ context.Context, run *agent.Run) error {
	if plan := Load(run.Thread); len(plan.Steps) > 0 {
		run.Emit(Event{plan.Steps})
	}
	if last := (stops{}); run.Load(stopsKey, &last) && (last.Told || last.Rechecks > 0) {
		return run.Save(stopsKey, stops{})
	}
	return nil
}

// startAfresh clears a finished plan for a new request. Its ids are never used again.
func startAfresh(_ context.Context, run *agent.Run, _ *agent.Message) error {
	plan := Load(run.Thread)
	if run.Round() > 0 || len(plan.Steps) == 0 || slices.ContainsFunc(plan.Steps, Step.Open) {
		return nil
	}
	return change(run, func(p *Plan) error {
		*p = Plan{Steps: []Step{}, marks: marks{LastID: p.marks.LastID}}
		return nil
	})
}

func (c Config) beforeModel(_ context.Context, run *agent.Run) error {
	if told, err := tellNews(run); told || err != nil {
		return err
	}
	if !c.reminderDue(run) {
		return nil
	}
	plan, text := Load(run.Thread), "<reminder>Update your todos.</reminder>"
	if len(plan.Steps) == 0 || plan.marks.Goal == "" {
		plan.marks.Goal = latestRequest(run.Messages())
	}
	text += "\nGoal: " + plan.marks.Goal
	if s := plan.Current(); s.ID != 0 {
		text += fmt.Sprintf("\nCurrent step: %d. %s", s.ID, s.Content)
	}
	return run.Tell("reminder", text)
}

func tellNews(run *agent.Run) (told bool, err error) {
	plan := Load(run.Thread)
	if len(plan.marks.News) == 0 {
		return false, nil
	}
	var news []string
	if plan, err = Edit(run.Thread, func(p *Plan) error { news, p.marks.News = p.marks.News, nil; return nil }); err != nil {
		return false, err
	}
	return true, run.Tell(source, "The user "+strings.Join(news, ", ")+". Follow the plan as it now is:\n"+plan.String())
}

// reminderDue reads this run's history backwards to the last update. Each reminder on the way doubles the gap.
func (c Config) reminderDue(run *agent.Run) bool {
	gap, quiet, rounds := c.ReminderRounds, 0, run.Round()
	for _, m := range slices.Backward(run.Messages()) {
		if rounds == 0 {
			break
		}
		if m.Metadata[updatedMark] == true {
			break
		}
		if m.Source == "reminder" {
			gap *= 2
		}
		if m.Role == agent.RoleAssistant {
			rounds--
		}
		if len(m.Calls) > 0 && gap == c.ReminderRounds {
			quiet++
		}
	}
	return gap > 0 && quiet >= gap
}

func (c Config) onStop(ctx context.Context, run *agent.Run) error {
	if told, err := tellNews(run); told || err != nil || c.Drafting != nil && c.Drafting() {
		return err
	}
	var count stops
	run.Load(stopsKey, &count)
	plan := Load(run.Thread)
	open := Plan{Steps: slices.DeleteFunc(slices.Clone(plan.Steps), func(s Step) bool { return !s.Open() })}
	var text string
	done := len(count.Done)
	for _, s := range plan.Steps {
		if s.Status == Completed && !slices.Contains(count.Done, s.ID) {
			count.Done = append(count.Done, s.ID)
		}
	}
	if len(open.Steps) > 0 && (!count.Told || len(count.Done) > done) {
		count.Told = true
		text = "You stopped with steps still open. Finish them, or mark them blocked with the reason:\n" + open.String()
	} else {
		var err error
		if text, err = c.recheck(ctx, run, plan.Steps); text == "" || count.Rechecks == maxRechecks {
			return err
		}
		count.Rechecks++
	}
	if err := run.Save(stopsKey, count); err != nil {
		return err
	}
	return run.Tell(source, text)
}

func latestRequest(messages []agent.Message) string {
	for _, m := range slices.Backward(messages) {
		if m.Role == agent.RoleUser && m.Source == "" {
			return clip(m.Text, 300)
		}
	}
	return ""
}

func clip(text string, runes int) string {
	if short := fmt.Sprintf("%.*s", runes, text); short != text {
		return short + "…"
	}
	return text
}
