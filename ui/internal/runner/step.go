package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/copies"
)

// steps has workers do steps of the lead's plan, or its whole prompt, and merges their work.
type steps struct{ runner *runner }

// stepOrder is how the model or the user hands a step out.
type stepOrder struct {
	step     int
	prompt   string
	named    namedAgent
	attempts int
	// ready, unless it is nil, is closed once the model is not at work in the project.
	ready <-chan struct{}
}

// do has a step done in a copy of the project, and merges the work if that passes. The result is for the model.
func (s steps) do(ctx context.Context, run *agent.Run, order stepOrder) (result agent.Result, err error) {
	r, plan := s.runner, s.runner.planConfig()
	if r.planning() || order.named.ReadOnly {
		return result, errors.New("a subagent that only reads cannot do a step. Leave step out")
	}
	if err := plan.Change(run, func(p *todo.Plan) error { return p.Delegate(order.step, true) }); err != nil {
		return result, err
	}
	defer func() {
		err = errors.Join(err, plan.Change(run, func(p *todo.Plan) error {
			_ = p.Delegate(order.step, false) // the user may have deleted it
			return nil
		}))
	}()
	step := r.shared.Record.Plan().Step(order.step)
	best := s.assign(ctx, run, job{step: step, named: order.named, prompt: s.brief(step, order.prompt)}, order.attempts, order.ready)[0]
	return agent.Result{Title: fmt.Sprintf("step %d: %.80s", step.ID, step.Content), Output: s.describe(step.ID, best), Failed: best.NotDone != nil,
		Metadata: map[string]any{"conversation": best.Delivery.Child, "step": step.ID}}, nil
}

func (s steps) assign(ctx context.Context, run *agent.Run, j job, attempts int, ready <-chan struct{}) []parallel.Outcome {
	r, workers := s.runner, s.runner.shared.Workers
	team, terms := workers.team, s.terms(run, j.step)
	terms.Ready = ready
	if *r.cfg.Prove {
		team.Judge = &proof.Judge{Files: team.Ledger.Files(), TestFiles: r.cfg.TestFiles, Try: r.shared.try}
	}
	outcomes := team.Do(ctx, run, parallel.Assignment{Terms: terms, Attempts: attempts, AcceptsDoubt: *r.cfg.AcceptTestChanges,
		Work: func(ctx context.Context, w *parallel.Worker, in *copies.Copy) (parallel.Report, error) {
			return r.workInCopy(ctx, w, in, j)
		}})
	for _, o := range outcomes {
		for _, prompt := range workers.steeringOf(o.Worker.Status().ID).Take() {
			run.Emit(agent.Notice(notice.New("Not sent, since the subagent has ended: %s", prompt)))
		}
	}
	return outcomes
}

func (s steps) terms(run *agent.Run, step todo.Step) parallel.Terms {
	return parallel.Terms{Step: step,
		Allowed:  func() error { return s.mayMerge(step.ID) },
		Complete: func(ctx context.Context) error { return s.complete(ctx, run, step.ID) }}
}

func (s steps) mayMerge(step int) error {
	switch {
	case s.runner.planning():
		return errors.New("plan mode changes nothing")
	case step != 0 && !s.runner.shared.Record.Plan().Step(step).Open():
		return errors.New("the user has closed or deleted the step")
	}
	return nil
}

// complete runs the check in the project, after a merge.
func (s steps) complete(ctx context.Context, run *agent.Run, step int) error {
	r := s.runner
	if step == 0 {
		if r.goal.run(ctx, run); !r.goal.passed() {
			return fmt.Errorf("the check fails in the project:\n%s", r.goal.ran.Output)
		}
		return nil
	}
	if _, err := r.planConfig().Complete(ctx, run, step); err != nil {
		return err
	}
	if r.shared.Record.Plan().Step(step).Status != todo.Completed {
		return errors.New("the user changed the step's check meanwhile")
	}
	return nil
}

// brief is all that a subagent is told of its step.
func (s steps) brief(step todo.Step, prompt string) string {
	parts := []string{prompt, "Your step: " + step.Content}
	if step.Check != "" {
		parts = append(parts, "It is done when this passes, with no test weakened: "+step.Check)
	}
	if diff, tried := s.runner.shared.Workers.lastTries.Load(step.ID); tried {
		parts = append(parts, fmt.Sprint("An earlier try, which is not in the project, made these changes:\n", diff))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

func (s steps) describe(step int, o parallel.Outcome) string {
	lastTries := &s.runner.shared.Workers.lastTries
	if o.IsApplied() {
		lastTries.Delete(step)
	}
	switch {
	case o.NotDone == nil:
		return fmt.Sprintf("Step %d is merged and completed.%s\n%s", step, leftOut(o.Delivery), o.Text)
	case o.IsApplied():
		return fmt.Sprintf("Step %d is merged, and its files stay, but it is still open: %v%s", step, o.NotDone, leftOut(o.Delivery))
	}
	text := fmt.Sprintf("Step %d is not merged, and the project is unchanged: %v", step, o.NotDone)
	if o.Text != "" {
		text += "\nThe subagent said: " + o.Text
	}
	if diff := s.workSoFar(o.Delivery); diff != "" {
		lastTries.Store(step, diff)
		text += "\nDo it yourself, or hand it out again to start from the project as it is now. The work so far:\n" + diff
	}
	return text
}

func leftOut(d parallel.Delivery) string {
	if len(d.LeftOut) == 0 {
		return ""
	}
	return " Left out, being ignored: " + strings.Join(d.LeftOut, ", ") + "."
}

func (s steps) workSoFar(d parallel.Delivery) string {
	const mostBytes = 6000
	diff, _, err := s.runner.shared.Record.Ledger.Files().Show(d.Changes)
	if err != nil {
		return "It cannot be shown: " + err.Error()
	}
	diff = s.runner.shared.Workspace.Kit.Mask(diff)
	if len(diff) > mostBytes {
		return strings.ToValidUTF8(diff[:mostBytes], "") + "\n[The rest: cairn diff --resume " + d.Child + "]"
	}
	return diff
}

// mergePending merges the work that had passed when an earlier run was stopped or killed.
func (s steps) mergePending() agent.Middleware {
	return agent.Middleware{BeforeModel: func(ctx context.Context, run *agent.Run) error {
		if run.Round() > 0 || s.runner.planning() {
			return nil
		}
		for _, d := range parallel.Pending(run.Thread) {
			news := s.mergeLate(ctx, run, d)
			if err := errors.Join(ctx.Err(), run.Tell("task", news)); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (s steps) mergeLate(ctx context.Context, run *agent.Run, d parallel.Delivery) (news string) {
	what, step := "the task", s.runner.goal.step()
	if d.Step != 0 {
		what, step = fmt.Sprint("step ", d.Step), s.runner.shared.Record.Plan().Step(d.Step)
	}
	var err error
	if step.ID != d.Step || step.Status == todo.Completed || d.Step == 0 && step.Check == "" {
		err = errors.Join(errors.New("it has no open check to pass"), parallel.RemovePending(run.Thread, d))
	} else {
		err = s.runner.shared.Workers.team.Merger.Merge(ctx, run, &d, s.terms(run, step))
	}
	news = "A subagent had finished " + what + " before the last run ended."
	switch {
	case err == nil:
		return news + " Its work is now merged." + leftOut(d)
	case errors.As(err, new(parallel.AppliedError)):
		return fmt.Sprintf("%s Its work is now merged, but %v", news, err)
	}
	return fmt.Sprintf("%s To see its work: cairn diff --resume %s\nIt was not merged now: %v", news, d.Child, err)
}
