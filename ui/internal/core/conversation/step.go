package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// stepTask has a subagent do a step in a copy of the project, and merges its work if that passes.
func (t *turn) stepTask(ctx context.Context, in taskArgs, role role) (result agent.Result, err error) {
	if t.Mode() == permit.Plan || role.ReadOnly {
		return result, errors.New("a subagent that only reads cannot do a step. Leave step out")
	}
	run, plan := agent.RunFrom(ctx), t.planConfig(ctx)
	if err := plan.Change(run, func(p *todo.Plan) error { return p.Delegate(in.Step, true) }); err != nil {
		return result, err
	}
	defer func() {
		err = errors.Join(err, plan.Change(run, func(p *todo.Plan) error {
			_ = p.Delegate(in.Step, false) // the user may have deleted it
			return nil
		}))
	}()
	step := t.record.Plan().Step(in.Step)
	outcomes := t.compete(ctx, assignment{step: step, role: role, prompt: t.brief(step, in.Prompt)}, attemptsAsked(ctx))
	winner, refusals := t.mergeBest(ctx, run, outcomes)
	best := cmp.Or(winner, &outcomes[0])
	result = agent.Result{Title: fmt.Sprintf("step %d: %.80s", step.ID, step.Content), Metadata: map[string]any{"conversation": best.delivery.Child, "step": step.ID}}
	if winner != nil {
		t.crew.lastTries.Delete(step.ID)
		result.Output = fmt.Sprintf("Step %d is merged and completed.%s\n%s", step.ID, leftOut(winner.delivery), winner.done.Text)
		return result, nil
	}
	result.Failed = true
	result.Output = fmt.Sprintf("Step %d is not merged, and the project is unchanged: %s", step.ID, refusals[0])
	if best.done.Text != "" {
		result.Output += "\nThe subagent said: " + best.done.Text
	}
	if diff := t.workSoFar(best.delivery); diff != "" {
		t.crew.lastTries.Store(step.ID, diff)
		result.Output += "\nDo it yourself, or hand it out again to start from the project as it is now. The work so far:\n" + diff
	}
	return result, nil
}

// brief is all that a subagent is told of its step.
func (t *turn) brief(step todo.Step, prompt string) string {
	parts := []string{prompt, "Your step: " + step.Content}
	if step.Check != "" {
		parts = append(parts, "It is done when this passes, with no test weakened: "+step.Check)
	}
	if diff, tried := t.crew.lastTries.Load(step.ID); tried {
		parts = append(parts, fmt.Sprint("An earlier try, which is not in the project, made these changes:\n", diff))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

func (t *turn) workSoFar(d record.Delivery) string {
	const mostBytes = 6000
	diff, _, err := t.record.Files().Show(d.Changes)
	if err != nil {
		return "It cannot be shown: " + err.Error()
	}
	if len(diff) > mostBytes {
		return strings.ToValidUTF8(diff[:mostBytes], "") + "\n[The rest: cairn diff --resume " + d.Child + "]"
	}
	return diff
}
