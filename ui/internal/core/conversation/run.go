package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/engine"
	"github.com/cairn/cairn/ui/internal/core/protocol"
)

// turn is one run of a conversation, and what is found out during it.
type turn struct {
	*Conversation
	// out takes the run's events, once the record has seen them.
	out         func(agent.Event)
	firstPrompt int
	begun       time.Time
	check       lastCheck
	prover      *prover
	// attempts is how many work on the prompt at once, and assigned is set for one of them, or for the subagent of a step.
	attempts  int
	assigned  *todo.Step
	role      role
	commanded commandScope

	counting sync.Mutex
	done     protocol.Done
	usage    agent.Usage
}

func (c *Conversation) newTurn() *turn {
	t := &turn{Conversation: c, out: c.front.emit, firstPrompt: c.record.Prompts() + 1, begun: time.Now(),
		done: protocol.Done{Refused: []permit.Refusal{}}}
	t.prover = t.newProver()
	return t
}

// run works on prompt. Its last event is a Done.
func (c *Conversation) run(ctx context.Context, prompt string) {
	c.forgetChecks()
	t := c.newTurn()
	t.attempts = c.takeAttempts()
	err := t.stream(ctx, prompt)
	if ctx.Err() != nil {
		c.setPaused(true)
	}
	t.report(ctx, err)
}

// report emits the Done of a run that ended with err.
func (t *turn) report(ctx context.Context, err error) {
	done := t.conclude(ctx, err)
	done.Receipt = t.receipt()
	done.Proof, done.ProofWhy = done.Receipt.Proof, done.Receipt.ProofWhy
	if err == nil {
		done.Why = t.workLeft()
	}
	if done.Reason == protocol.Finished && done.Why != "" {
		done.Reason = protocol.Unfinished
	}
	t.front.emit(done)
}

func (t *turn) stream(ctx context.Context, prompt string) error {
	lead, err := t.assemble(ctx)
	if err != nil {
		return err
	}
	return t.streamAgent(ctx, lead, prompt)
}

func (t *turn) streamAgent(ctx context.Context, a *agent.Agent, prompt string) error {
	t.record.StartClock()
	defer t.record.StopClock()
	for event, runErr := range a.Stream(ctx, prompt, agent.WithThread(t.record.Thread())) {
		if last, isLast := event.(agent.DoneEvent); isLast {
			t.done.Text = last.Text
			if t.attempts <= 1 {
				t.done.Output = last.Output
			}
			return runErr
		}
		t.emit(event)
	}
	return nil
}

// emit counts an event of the run, and passes it on.
func (t *turn) emit(event agent.Event) {
	event = t.record.Observe(event)
	t.counting.Lock()
	switch e := event.(type) {
	case protocol.Usage:
		t.usage = t.usage.Add(e.Usage)
	case permit.Refusal:
		t.done.Refused = append(t.done.Refused, e)
	}
	t.counting.Unlock()
	t.out(event)
}

func (t *turn) receipt() protocol.Receipt {
	receipt := t.record.Receipt(t.firstPrompt)
	receipt.Check, receipt.Passed = t.check.command, t.check.passed
	if receipt.Check != "" && receipt.Passed {
		verdict := t.prover.ofRun
		receipt.Proof = cmp.Or(verdict.Proof, todo.Passed)
		receipt.ProofWhy = cmp.Or(verdict.Why, "the check passes, and has not been tried without the work")
	}
	receipt.Usage, receipt.Took = t.usage, time.Since(t.begun)
	return receipt
}

// conclude says why the run ended with err.
func (t *turn) conclude(ctx context.Context, err error) protocol.Done {
	done, cfg := t.done, t.Config()
	switch {
	case err == nil:
		done.Reason = protocol.Finished
	case ctx.Err() != nil:
		done.Reason = protocol.Interrupted
	case errors.Is(err, agent.ErrMaxRounds):
		done.Reason = protocol.MaxRounds
		done.Why = fmt.Sprintf("Stopped at the limit of %d rounds (--max-rounds).", cfg.MaxRounds)
	case errors.Is(err, engine.ErrMaxCost):
		done.Reason = protocol.MaxCost
		done.Why = fmt.Sprintf("Stopped at the limit of $%g (--max-cost).", cfg.MaxCost)
	case errors.Is(err, errRepeating):
		done.Reason = protocol.Unfinished
		done.Why = "Stopped: " + errRepeating.Error() + "."
	default:
		done.Reason = protocol.Failed
		done.Error = err.Error()
	}
	return done
}

func (t *turn) workLeft() string {
	switch {
	case t.check.command != "" && !t.check.passed:
		return "Not finished: your check fails."
	case t.Mode() != permit.Plan && !t.paused() && !t.record.Plan().Finished():
		return "Not finished: steps are open or blocked."
	case len(t.done.Refused) > 0 && !t.check.passed:
		return "Not finished: a call was refused because nobody could be asked."
	case *t.Config().Strict && t.Mode() != permit.Plan && !t.paused():
		return t.lacksProof()
	}
	return ""
}
