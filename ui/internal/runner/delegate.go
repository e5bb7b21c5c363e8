package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// Delegation is the user's wish to have open steps done by subagents, each by as many as Attempts.
type Delegation struct {
	Steps    []int
	Attempts int
}

// Join gives the steps to the run that is going on, and reports whether one is. They start at once, and are merged when the model stops.
func (w *Workers) Join(d Delegation) (joined bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.handedOut != nil {
		w.handedOut.start(d)
	}
	return w.handedOut != nil
}

func (w *Workers) openTo(h *handedOut) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handedOut = h
}

// closeUnlessPending takes no more steps once all have been collected. It reports whether any is left.
func (w *Workers) closeUnlessPending() (pending bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.handedOut.hasPending() {
		w.handedOut = nil
	}
	return w.handedOut != nil
}

// Delegate is a run that consists of steps that the user has handed out.
func Delegate(ctx context.Context, shared *Shared, settings Settings, d Delegation) protocol.Done {
	return perform(ctx, shared, settings, func(ctx context.Context, r *runner, run *agent.Run) (err error) {
		handed := newHandedOut(ctx, r, run)
		defer handed.stop()
		handed.start(d)
		shared.Workers.openTo(handed)
		for shared.Workers.closeUnlessPending() {
			err = errors.Join(err, handed.collect())
		}
		return errors.Join(err, ctx.Err())
	})
}

// delegations lets the user hand out steps during a run.
func delegations(r *runner) agent.Middleware {
	var handed *handedOut
	return agent.Middleware{
		BeforeAgent: func(ctx context.Context, run *agent.Run) error {
			handed = newHandedOut(ctx, r, run)
			r.shared.Workers.openTo(handed)
			return nil
		},
		OnStop: func(context.Context, *agent.Run) error { return handed.collect() },
		AfterAgent: func(context.Context, *agent.Run) error {
			r.shared.Workers.openTo(nil)
			if handed != nil {
				handed.stop()
			}
			return nil
		},
	}
}

// handedOut has the user's steps done beside one run.
type handedOut struct {
	ctx    context.Context
	cancel context.CancelFunc
	steps  steps
	run    *agent.Run

	mu      sync.Mutex // guards ready and results
	ready   chan struct{}
	results []chan string
}

func newHandedOut(ctx context.Context, r *runner, run *agent.Run) *handedOut {
	h := &handedOut{steps: steps{r}, run: run, ready: make(chan struct{})}
	h.ctx, h.cancel = context.WithCancel(ctx)
	return h
}

func (h *handedOut) start(d Delegation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	order := stepOrder{attempts: d.Attempts, ready: h.ready}
	if goal := todo.Load(h.run.Thread).Goal(); goal != "" {
		order.prompt = "You do one step of this task: " + goal
	}
	for _, order.step = range d.Steps {
		result := make(chan string, 1)
		h.results = append(h.results, result)
		go func(order stepOrder) { result <- h.do(order) }(order)
	}
}

// do tells the user how a step went, and returns that for the model.
func (h *handedOut) do(order stepOrder) string {
	result, err := h.steps.do(h.ctx, h.run, order)
	if err != nil {
		result.Output = fmt.Sprintf("Step %d is not merged, and the project is unchanged: %v", order.step, err)
	}
	if h.ctx.Err() == nil {
		h.run.Emit(agent.NoticeEvent{Text: firstLine(result.Output)})
	}
	return h.steps.runner.shared.Workspace.Capped(h.ctx, h.run, result.Output)
}

func (h *handedOut) hasPending() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.results) > 0
}

// wait lets the steps that have been started merge, and returns their results.
func (h *handedOut) wait() (outputs []string) {
	h.mu.Lock()
	results := h.results
	close(h.ready)
	h.results, h.ready = nil, make(chan struct{})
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
