package todo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

const (
	instructions = "A small job, such as a change to one file, needs no plan: just do it. For larger work, first make a plan with todo_write, and mark each step with todo_update in the reply that finishes it. " +
		"Give each step a check: a quick command, which proves the step only if it passes with the work and fails without it, with no test weakened."
	lastStepNote = " After the last step's work, just answer: its check runs by itself."

	source = "plan"
)

// Config adjusts a planner. The zero value works, with no reminder.
type Config struct {
	// ReminderRounds is how many tool rounds may pass without a plan update before a reminder.
	ReminderRounds int
	// RunCheck runs a step's check. The default makes its [CheckCall].
	RunCheck func(ctx context.Context, run *agent.Run, step Step) CheckRun
	// Version returns a number that differs whenever the files do. Checks that passed at another run again at the end.
	Version func(context.Context) int
	// OnlyChangedTests reports a step that changed nothing but tests. Its check may want one of them to fail.
	OnlyChangedTests func(Step) bool
	// KeepsPlan keeps a finished plan through this run's prompt, which otherwise clears it.
	KeepsPlan bool
	// Drafting reports that a plan is all that is wanted, so open steps do not send the model back.
	Drafting func() bool
	// Paused reports that the user has stopped the work, so nothing urges the model on.
	Paused func() bool
	// Worked reports whether anything has been done for a step. If it is set, the model need not
	// spend a round on closing the last step: that step's check runs when the model answers.
	Worked func(Step) bool
	// OnChange is called with the plan after each change by the model or a check, before anything else runs.
	OnChange func(Plan)
}

// Planner gives an agent the plan's tools, with a reminder after three rounds.
func Planner() agent.Middleware { return Config{ReminderRounds: 3}.Planner() }

// Planner gives an agent the plan's tools.
func (c Config) Planner() agent.Middleware {
	c = c.withDefaults()
	system := instructions
	if c.Worked != nil {
		system += lastStepNote
	}
	return agent.Middleware{System: system, Tools: c.tools(),
		BeforeAgent: begin, OnPrompt: c.startAfresh, BeforeModel: c.beforeModel, OnStop: c.onStop}
}

func (c Config) withDefaults() Config {
	if c.RunCheck == nil {
		c.RunCheck = func(ctx context.Context, run *agent.Run, step Step) CheckRun {
			return CheckRun{Result: run.Do(ctx, CheckCall(step))}
		}
	}
	if c.Version == nil {
		c.Version = func(context.Context) int { return 0 }
	}
	if c.Drafting == nil {
		c.Drafting = func() bool { return false }
	}
	if c.Paused == nil {
		c.Paused = func() bool { return false }
	}
	if c.OnChange == nil {
		c.OnChange = func(Plan) {}
	}
	return c
}

// Change edits the plan and reports it.
func (c Config) Change(run *agent.Run, edit func(*Plan) error) error {
	c = c.withDefaults()
	plan, err := Edit(run.Thread, edit)
	if err != nil {
		return err
	}
	run.Emit(plan.Event())
	c.OnChange(plan)
	return nil
}

func begin(_ context.Context, run *agent.Run) error {
	if plan := Load(run.Thread); len(plan.Steps) > 0 {
		run.Emit(plan.Event())
	}
	if len(Load(run.Thread).marks.Dropped) > 0 {
		if _, err := Edit(run.Thread, func(p *Plan) error { p.marks.Dropped = nil; return nil }); err != nil {
			return err
		}
	}
	if last := (stops{}); run.Load(stopsKey, &last) && (last.Told || last.Rechecks > 0) {
		return run.Save(stopsKey, stops{})
	}
	return nil
}

// startAfresh clears a finished plan for a new request. Its ids are never used again.
func (c Config) startAfresh(_ context.Context, run *agent.Run, _ *agent.Message) error {
	plan := Load(run.Thread)
	if c.KeepsPlan || run.Round() > 0 || len(plan.Steps) == 0 || slices.ContainsFunc(plan.Steps, Step.Open) {
		return nil
	}
	return c.Change(run, func(p *Plan) error {
		p.Steps, p.marks = []Step{}, marks{LastID: p.marks.LastID}
		return nil
	})
}

// NoPlanReminder ends the reminder of a model that works without a plan.
const NoPlanReminder = "\nYou have no plan. A small job still needs none, so just go on. If this has become larger work, write one."

func (c Config) beforeModel(_ context.Context, run *agent.Run) error {
	if told, err := tellNews(run); told || err != nil {
		return err
	}
	if !c.reminderDue(run) || c.Paused() {
		return nil
	}
	plan, text := Load(run.Thread), "<reminder>Update your todos.</reminder>"
	if len(plan.Steps) == 0 || plan.marks.Goal == "" {
		plan.marks.Goal = request(run)
	}
	text += "\nGoal: " + plan.marks.Goal
	if len(plan.Steps) == 0 {
		text += NoPlanReminder
	}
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
	plan, err = Edit(run.Thread, func(p *Plan) error {
		news, p.marks.News = p.marks.News, nil
		return nil
	})
	if err != nil {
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

// request returns the prompt that began the run, and not a message that has steered it since.
func request(run *agent.Run) string {
	replies := run.Round()
	for _, m := range slices.Backward(run.Messages()) {
		if m.Role == agent.RoleAssistant {
			replies--
		}
		if m.Role == agent.RoleUser && m.Source == "" && replies <= 0 {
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
