// Package parallel has steps done side by side, and hard ones tried several times, each in a copy of
// the project. An assignment and a copy go in, and a delivery comes out. That is merged aside, checked
// there, and applied to the user's folder once. Nothing is ever taken back.
package parallel

import (
	"context"
	"errors"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
)

// ErrStoppedByUser is why a worker that the user has stopped ends.
var ErrStoppedByUser = errors.New("the user stopped it")

// Pool has a conversation's workers, and limits how many copies are at work.
type Pool struct {
	// places has one for each copy that is at work.
	places chan struct{}

	mu      sync.Mutex // guards workers. Take it before a worker's.
	workers []*Worker
}

// NewPool returns a pool in which at most so many copies are at work at once.
func NewPool(most int) *Pool { return &Pool{places: make(chan struct{}, most)} }

// Worker is one subagent in its copy.
type Worker struct {
	stop context.CancelCauseFunc
	emit func(agent.Event)
	// doneWaiting is closed once it no longer waits for a place. ahead is that of the worker before it, if any.
	doneWaiting, ahead chan struct{}

	mu     sync.Mutex // guards status
	status Status
}

// Enter waits for a place for a copy that is no worker's.
func (p *Pool) Enter(ctx context.Context) (leave func(), err error) {
	select {
	case p.places <- struct{}{}:
		return func() { <-p.places }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// add puts a worker at the end of the queue, which it must then leave by enterInTurn. It returns the context of its work.
func (p *Pool) add(ctx context.Context, step, attempt int, emit func(agent.Event)) (context.Context, *Worker) {
	w := &Worker{emit: emit, doneWaiting: make(chan struct{}), status: Status{Step: step, Attempt: attempt, State: Waiting}}
	ctx, w.stop = context.WithCancelCause(ctx)
	p.mu.Lock()
	if len(p.workers) > 0 {
		w.ahead = p.workers[len(p.workers)-1].doneWaiting
	}
	p.workers = append(p.workers, w)
	w.status.ID = WorkerID(len(p.workers))
	p.mu.Unlock()
	emit(w.Status())
	return ctx, w
}

// enterInTurn is Enter for a worker. Those that were added before it go first.
func (p *Pool) enterInTurn(ctx context.Context, w *Worker) (leave func(), err error) {
	defer close(w.doneWaiting)
	if w.ahead != nil {
		select {
		case <-w.ahead:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return p.Enter(ctx)
}

// List returns all the workers that the pool has had, oldest first.
func (p *Pool) List() (all []Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.workers {
		all = append(all, w.Status())
	}
	return all
}

// Find returns a worker, which may have ended.
func (p *Pool) Find(id WorkerID) (*Worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if id < 1 || int(id) > len(p.workers) {
		return nil, notice.New("there is no worker %d", id)
	}
	return p.workers[id-1], nil
}

// Status returns how far the worker has got.
func (w *Worker) Status() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.status
}

// Update changes the worker's status, and reports it.
func (w *Worker) Update(change func(*Status)) {
	w.mu.Lock()
	change(&w.status)
	status := w.status
	w.mu.Unlock()
	w.emit(status)
}

func (w *Worker) moveTo(state State) { w.Update(func(s *Status) { s.State = state }) }

// Stop ends the worker, whose work is then not merged. The others go on.
func (w *Worker) Stop() { w.stop(ErrStoppedByUser) }
