package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/parallel"
)

// attemptsFirst has several workers try the prompt, and answers with the best of them. The lead's model is asked only if the user goes on.
func attemptsFirst(r *runner, attempts int) agent.Middleware {
	return agent.Middleware{BeforeModel: func(ctx context.Context, run *agent.Run) error {
		r.goal.decided = run.Round() == 0
		if !r.goal.decided {
			return nil
		}
		step := r.goal.step()
		r.goal.command, r.goal.ran = step.Check, todo.CheckRun{Result: agent.Failf("no attempt passed")}
		outcomes := steps{r}.assign(ctx, run, job{step: step, history: withoutCosts(run.Messages())}, attempts, nil)
		best := outcomes[0]
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case best.IsApplied():
			r.findings.output = best.Output
			run.Emit(agent.Notice(notice.New("Attempt %d of %d is merged.%s", best.Worker.Status().Attempt, attempts, errors.New(leftOut(best.Delivery)))))
			run.Answer(best.Text)
		case !slices.ContainsFunc(outcomes, func(o parallel.Outcome) bool { return o.Stopped == nil }) && !errors.Is(best.Stopped, parallel.ErrStoppedByUser):
			return best.Stopped
		default:
			run.Answer(describeFailures(outcomes))
		}
		return nil
	}}
}

func describeFailures(outcomes []parallel.Outcome) string {
	text := "No attempt passed, so nothing was changed."
	for _, o := range outcomes {
		text += fmt.Sprintf("\n- Attempt %d: %s", o.Worker.Status().Attempt, firstLine(o.NotDone.Error()))
		if id := o.Worker.Status().Conversation; id != "" {
			text += " (cairn show " + id + ")"
		}
	}
	return text
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSuffix(line, ":")
}

// withoutCosts keeps a history's tokens and time from being counted again in each attempt.
func withoutCosts(history []agent.Message) []agent.Message {
	history = slices.Clone(history)
	for i := range history {
		history[i].Usage, history[i].Took = agent.Usage{}, 0
	}
	return history
}
