package conversation

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// crew is a conversation's workers: the subagents that work in copies of the project.
type crew struct {
	mu      sync.Mutex
	workers []*worker
	// places has one for each copy that may be at work.
	places chan struct{}
	// lastTries has, for each step, the work that was last not merged.
	lastTries sync.Map
	// handOut, during a run, gives it a step that the user has delegated.
	handOut func(step, attempts int)
	// merging is held through a merge and its check.
	merging sync.Mutex
}

type worker struct {
	// conversation takes the user's steering, and has no record until the worker begins.
	conversation *Conversation
	stop         context.CancelCauseFunc
	// doneWaiting is closed once it no longer waits for a place. ahead is that of the worker before it, if any.
	doneWaiting, ahead chan struct{}

	mu     sync.Mutex
	status protocol.Worker
}

var errStoppedByUser = errors.New("the user stopped it")

// enter waits until fewer than most copies are at work.
func (c *crew) enter(ctx context.Context, most int) (leave func(), err error) {
	c.mu.Lock()
	if c.places == nil {
		c.places = make(chan struct{}, most)
	}
	c.mu.Unlock()
	select {
	case c.places <- struct{}{}:
		return func() { <-c.places }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// enterInTurn is enter for a worker. Those that were added before it go first.
func (c *crew) enterInTurn(ctx context.Context, w *worker, most int) (leave func(), err error) {
	defer close(w.doneWaiting)
	if w.ahead != nil {
		select {
		case <-w.ahead:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return c.enter(ctx, most)
}

// add puts w at the end of the queue, which it must then leave by enterInTurn.
func (c *crew) add(w *worker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w.doneWaiting = make(chan struct{})
	if len(c.workers) > 0 {
		w.ahead = c.workers[len(c.workers)-1].doneWaiting
	}
	c.workers = append(c.workers, w)
	w.status.ID = protocol.WorkerID(len(c.workers))
}

func (c *crew) find(id protocol.WorkerID) (*worker, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id < 1 || int(id) > len(c.workers) {
		return nil, fmt.Errorf("there is no worker %d", id)
	}
	return c.workers[id-1], nil
}

// update changes the worker's status, and returns it to be emitted.
func (w *worker) update(change func(*protocol.Worker)) protocol.Worker {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.status)
	return w.status
}

func (w *worker) current() protocol.Worker { return w.update(func(*protocol.Worker) {}) }

// Workers returns all that the conversation has had since it was opened, oldest first.
func (c *Conversation) Workers() (all []protocol.Worker) {
	c.crew.mu.Lock()
	defer c.crew.mu.Unlock()
	for _, w := range c.crew.workers {
		all = append(all, w.current())
	}
	return all
}

func (c *Conversation) activeWorker(id protocol.WorkerID) (*worker, error) {
	w, err := c.crew.find(id)
	if err == nil && !w.current().Active() {
		err = errors.New("that subagent has ended")
	}
	return w, err
}

// StopWorker stops one worker, whose work is then not merged. The others go on.
func (c *Conversation) StopWorker(id protocol.WorkerID) error {
	w, err := c.activeWorker(id)
	if err == nil {
		w.stop(errStoppedByUser)
	}
	return err
}

// SteerWorker gives one worker a message, which it sees in its next round.
func (c *Conversation) SteerWorker(id protocol.WorkerID, prompt string) error {
	w, err := c.activeWorker(id)
	if err == nil {
		w.conversation.mu.Lock()
		defer w.conversation.mu.Unlock()
		w.conversation.steering = append(w.conversation.steering, prompt)
	}
	return err
}

// ReadWorker opens a worker's conversation as it is so far, to be replayed. Close it when done.
func (c *Conversation) ReadWorker(id protocol.WorkerID) (*record.Record, error) {
	w, err := c.crew.find(id)
	if err != nil {
		return nil, err
	}
	if w.current().Conversation == "" {
		return nil, errors.New("that subagent has not begun")
	}
	return record.Read(c.Config().Places, w.current().Conversation)
}
