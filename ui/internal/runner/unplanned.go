package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/todo/prover"
	"github.com/cairn/cairn/tools/snapshot"
)

// longestTitle is how many characters of a prompt name its step.
const longestTitle = 120

// unplanned sees to it that every change belongs to a step. A prompt that changes files and makes no plan is one.
type unplanned struct {
	runner *runner
	title  string
	// closedBefore are the steps that were over when the run began.
	closedBefore map[int]bool
	retries      int
}

func newUnplanned(r *runner, prompt string) *unplanned {
	u := &unplanned{runner: r, closedBefore: map[int]bool{}}
	unanswered := r.shared.Record.Ledger.Points.Prompts() + 1 - r.firstPrompt // the first of them names the work
	for _, m := range slices.Backward(r.shared.Record.Thread.Messages()) {
		if unanswered > 0 && m.Role == agent.RoleUser && m.Source == "" {
			prompt, unanswered = m.Text, unanswered-1
		}
	}
	u.title, _, _ = strings.Cut(strings.TrimSpace(prompt), "\n")
	if short := fmt.Sprintf("%.*s", longestTitle, u.title); short != u.title {
		u.title = short + "…"
	}
	for _, step := range r.shared.Record.Plan().Steps {
		u.closedBefore[step.ID] = !step.Open()
	}
	return u
}

func (u *unplanned) middleware() agent.Middleware { return agent.Middleware{OnStop: u.onStop} }

func (u *unplanned) onStop(ctx context.Context, run *agent.Run) error {
	s, l := u.runner.shared, u.runner.shared.Record.Ledger
	changes, err := l.Journal.Changes(l.Work.Stepless())
	steps := slices.DeleteFunc(l.Plan().Steps, func(step todo.Step) bool { return u.closedBefore[step.ID] })
	switch {
	case err != nil || len(snapshot.Paths(changes)) == 0: // the snapshots' failure has been reported
		return nil
	case slices.ContainsFunc(steps, todo.Step.Open): // the next to begin adopts it
		return nil
	case len(steps) > 0:
		last := steps[len(steps)-1].ID
		s.Prover.Forget(last)
		return l.Work.Adopt(last)
	}
	step, ran := u.check(ctx, run, changes)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if step.Check != "" && ran.Failed && step.CheckBy != todo.ByUser && u.retries < mostRetries {
		u.retries++
		return run.Tell("check", fmt.Sprintf("The task is not finished: `%s` fails after your changes.\n%s", step.Check, ran.Output))
	}
	return u.add(run, step, ran)
}

// check runs the user's check, or else the tests that the model ran, or else the project's usual ones.
// The step that it returns has no check if none says anything of the work.
func (u *unplanned) check(ctx context.Context, run *agent.Run, changes []snapshot.Change) (step todo.Step, ran todo.CheckRun) {
	r := u.runner
	step = todo.Step{Content: cmp.Or(u.title, "Work on the request"), Check: r.goal.command, CheckBy: todo.ByUser}
	if step.Check != "" {
		return step, r.goal.ran
	}
	if tests := r.calls.lastTests.Load(); tests != nil {
		step.Check, step.CheckBy = *tests, todo.ByModel
		r.shared.User.Checks.Approve([]todo.Step{step}) // the gate has just let these tests run
	} else if code, _ := r.shared.Prover.Judge.ChangesCode(changes); code { // what cannot be read is not checked
		step.Check, step.CheckBy = r.usualTests(ctx), todo.ByProject
	}
	unchecked := todo.Step{Content: step.Content}
	if step.Check == "" {
		return unchecked, ran
	}
	ran = r.runCheck(ctx, run, step)
	switch {
	case ran.Refused():
		return unchecked, ran
	case ran.Failed && u.failedBefore(ctx, step.Check, ran.Output):
		unchecked.Note = fmt.Sprintf("`%s` fails, as it did before this work", step.Check)
		return unchecked, ran
	}
	return step, ran
}

func (u *unplanned) failedBefore(ctx context.Context, check, output string) bool {
	r, l := u.runner, u.runner.shared.Record.Ledger
	prompt, err := prover.PromptOf(l, r.firstPrompt, l.Versions.Last())
	judge := &proof.Judge{Files: l.Files(), TestFiles: r.cfg.TestFiles, Try: r.shared.tryInTurn}
	return err == nil && *r.cfg.Prove && judge.FailedBefore(ctx, check, output, prompt)
}

// add gives the step its mark and its work before anyone hears of it.
func (u *unplanned) add(run *agent.Run, step todo.Step, ran todo.CheckRun) error {
	r, l := u.runner, u.runner.shared.Record.Ledger
	var id int
	plan, err := todo.Edit(run.Thread, func(p *todo.Plan) error {
		id = p.AddUnplanned(step, ran)
		return nil
	})
	if err != nil {
		return err
	}
	err = errors.Join(l.Points.MarkAsPrompt(id, r.firstPrompt), l.Work.Adopt(id))
	run.Emit(plan.Event())
	r.planConfig().OnChange(plan)
	return err
}
