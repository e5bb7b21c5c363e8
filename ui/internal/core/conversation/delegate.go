package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
)

// Delegate hands open steps to subagents, each to as many as attempts. Between runs it starts a
// job, which ends with a Done. During a run they start at once, and are merged when the model stops.
func (c *Conversation) Delegate(attempts int, steps ...int) error {
	if err := c.canDelegate(attempts, steps); err != nil {
		return err
	}
	if c.crew.handToRun(attempts, steps) {
		return nil
	}
	return c.perform(func(ctx context.Context, _ *turn, run *agent.Run) error {
		handed := newHandedOut(ctx, run)
		defer handed.stop()
		for _, step := range steps {
			handed.start(step, attempts)
		}
		var err error
		for c.crew.stayOpenFor(handed) {
			err = errors.Join(err, handed.collect())
		}
		return errors.Join(err, ctx.Err())
	})
}

func (c *Conversation) canDelegate(attempts int, steps []int) error {
	switch {
	case c.currentModel() == nil:
		return ErrNoModel
	case c.Mode() == permit.Plan:
		return errors.New("plan mode changes nothing: switch modes first")
	case attempts < 1 || attempts > config.MaxCopies:
		return fmt.Errorf("a step takes from 1 to %d attempts", config.MaxCopies)
	}
	plan := c.record.Plan()
	for _, id := range steps {
		if attempts > 1 && plan.Step(id).Check == "" {
			return fmt.Errorf("step %d needs a check, which says which attempt is best", id)
		}
		if !plan.Step(id).Open() {
			return fmt.Errorf("step %d is not open", id)
		}
		if err := plan.Delegate(id, true); err != nil { // it is only a copy of the plan
			return err
		}
	}
	return nil
}

func (c *crew) handToRun(attempts int, steps []int) (taken bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handOut == nil {
		return false
	}
	for _, step := range steps {
		c.handOut(step, attempts)
	}
	return true
}

func (c *crew) openTo(handOut func(step, attempts int)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handOut = handOut
}

// stayOpenFor lets the user hand out more steps for as long as some have not been collected, and reports whether any are.
func (c *crew) stayOpenFor(h *handedOut) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	c.handOut = nil
	if len(h.results) > 0 {
		c.handOut = h.start
	}
	return c.handOut != nil
}

// terms are how the user has handed a step out.
type terms struct {
	attempts int
	// mayMerge is closed once the model is not at work in the project.
	mayMerge <-chan struct{}
}

type termsKey struct{}

func attemptsAsked(ctx context.Context) int {
	asked, _ := ctx.Value(termsKey{}).(terms)
	return asked.attempts
}

func awaitMergeTurn(ctx context.Context) error {
	if asked, byUser := ctx.Value(termsKey{}).(terms); byUser {
		select {
		case <-asked.mayMerge:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// handedOut runs the user's calls of task beside one run.
type handedOut struct {
	ctx    context.Context
	cancel context.CancelFunc
	run    *agent.Run

	mu       sync.Mutex
	mayMerge chan struct{}
	results  []chan string
}

func newHandedOut(ctx context.Context, run *agent.Run) *handedOut {
	h := &handedOut{run: run, mayMerge: make(chan struct{})}
	h.ctx, h.cancel = context.WithCancel(ctx)
	return h
}

func (h *handedOut) start(step, attempts int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	result := make(chan string, 1)
	h.results = append(h.results, result)
	ctx := context.WithValue(h.ctx, termsKey{}, terms{attempts, h.mayMerge})
	goal := todo.Load(h.run.Thread).Goal()
	if goal != "" {
		goal = "You do one step of this task: " + goal
	}
	go func() { result <- h.run.Call(ctx, "task", taskArgs{Prompt: goal, Step: step}).Output }()
}

// wait lets the steps that have been started merge, and returns their results.
func (h *handedOut) wait() (outputs []string) {
	h.mu.Lock()
	results := h.results
	close(h.mayMerge)
	h.results, h.mayMerge = nil, make(chan struct{})
	h.mu.Unlock()
	for _, result := range results {
		outputs = append(outputs, <-result)
	}
	return outputs
}

// collect waits for the steps, and tells the model how they went.
func (h *handedOut) collect() error {
	if outputs := h.wait(); len(outputs) > 0 {
		return h.run.Tell("task", "The user handed steps to subagents.\n"+strings.Join(outputs, "\n\n"))
	}
	return nil
}

func (h *handedOut) stop() {
	h.cancel()
	h.wait()
}

// delegations lets the user hand out steps during a run. It goes before the plan, which would send the model to do them.
func (t *turn) delegations() agent.Middleware {
	var handed *handedOut
	return agent.Middleware{
		BeforeAgent: func(ctx context.Context, run *agent.Run) error {
			handed = newHandedOut(ctx, run)
			t.crew.openTo(handed.start)
			return nil
		},
		OnStop: func(context.Context, *agent.Run) error { return handed.collect() },
		AfterAgent: func(context.Context, *agent.Run) error {
			t.crew.openTo(nil)
			if handed != nil {
				handed.stop()
			}
			return nil
		},
	}
}
