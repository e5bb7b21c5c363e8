package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/protocol"
)

var errOutdone = errors.New("another attempt was proved first")

// compete has several workers do one assignment, and returns their outcomes, best first: proved,
// passed, doubtful, failed. The first that is proved stops the rest.
func (t *turn) compete(ctx context.Context, a assignment, attempts int) []outcome {
	if attempts <= 1 {
		working, w := t.hire(ctx, a.step.ID, 0)
		defer w.stop(nil)
		return []outcome{t.work(working, w, a, func(outcome) {})}
	}
	ctx, stopAll := context.WithCancelCause(ctx)
	defer stopAll(nil)
	ended := make(chan outcome, attempts)
	for n := range attempts {
		working, w := t.hire(ctx, a.step.ID, n+1)
		go func() { ended <- t.attempt(working, w, a, stopAll) }()
	}
	var outcomes []outcome
	for range attempts {
		outcomes = append(outcomes, <-ended)
	}
	rank := func(o outcome) int {
		return slices.Index([]todo.Proof{todo.Proved, todo.Passed, todo.Doubtful, ""}, o.worker.current().Proof)
	}
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return rank(a) - rank(b) })
	return outcomes
}

// attempt keeps its place while it is judged, so that one which waits need not start if it is proved.
func (t *turn) attempt(ctx context.Context, w *worker, a assignment, stopAll context.CancelCauseFunc) outcome {
	return t.work(ctx, w, a, func(o outcome) {
		if t.judgeAttempt(ctx, o, a.step.Check) == todo.Proved {
			stopAll(errOutdone)
		}
	})
}

// judgeAttempt only ranks. The proof that counts is worked out on the merged project.
func (t *turn) judgeAttempt(ctx context.Context, o outcome, check string) todo.Proof {
	verdict := proof.Verdict{Verdict: todo.Verdict{Proof: todo.Passed}}
	if *t.Config().Prove {
		judge := t.newJudge(t.runInCopy)
		claim := proof.Claim{Check: check, Now: o.tree, Work: o.delivery.Changes, Since: [][]snapshot.Change{o.delivery.Changes, o.delivery.SinceFailure}}
		if decided, err := judge.Decide(ctx, claim); err == nil {
			verdict = decided
		}
	}
	agent.RunFrom(ctx).Emit(o.worker.update(func(status *protocol.Worker) { status.Proof = verdict.Proof }))
	return verdict.Proof
}

// takeAttempts returns how many attempts this prompt gets. Later ones are worked on once.
func (c *Conversation) takeAttempts() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cfg.Check == "" || c.workspace.Gate.Mode() == permit.Plan {
		return 0
	}
	attempts := c.cfg.Attempts
	c.cfg.Attempts = 0
	return attempts
}

// attemptsInstead answers the first round, in the model's place, with the best of several attempts at the prompt.
func (t *turn) attemptsInstead(attempts int) agent.Middleware {
	return agent.Middleware{WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		t.check.settled = req.Round == 1
		if !t.check.settled {
			return next.Generate(ctx, req)
		}
		outcomes := t.compete(ctx, assignment{step: t.goal(), history: withoutCosts(req.Messages)}, attempts)
		t.check.command = t.goal().Check
		winner, refusals := t.mergeBest(ctx, run, outcomes)
		if ctx.Err() != nil {
			return agent.Message{}, ctx.Err()
		}
		if winner != nil {
			t.done.Output = winner.done.Output
			run.Emit(agent.NoticeEvent{Text: fmt.Sprintf("Attempt %d of %d is merged.%s", winner.worker.current().Attempt, attempts, leftOut(winner.delivery))})
			return say(req, winner.done.Text), nil
		}
		if !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.err == nil }) && !errors.Is(outcomes[0].err, errStoppedByUser) {
			return agent.Message{}, outcomes[0].err
		}
		text := "No attempt passed, so nothing was changed."
		for i, o := range outcomes {
			text += fmt.Sprintf("\n- Attempt %d: %s", o.worker.current().Attempt, firstLine(refusals[i]))
			if id := o.worker.current().Conversation; id != "" {
				text += " (cairn show " + id + ")"
			}
		}
		return say(req, text), nil
	}}
}

func say(req agent.Request, text string) agent.Message {
	req.Emit(agent.TextEvent{Text: text})
	return agent.Message{Text: text}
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
