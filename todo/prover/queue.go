package prover

import (
	"context"
	"slices"
	"sync"
)

// queue does one job at a time in the background, in order. Each is for a step.
type queue struct {
	mu sync.Mutex // guards all below
	// jobs starts with the one that is running.
	jobs []*job
	// drained is closed when the last job ends. It is nil while none is running.
	drained chan struct{}
}

type job struct {
	step int
	ctx  context.Context
	stop context.CancelFunc
	work func(context.Context)
}

func (q *queue) add(step int, work func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, &job{step, ctx, stop, work})
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain(q.jobs[0])
	}
}

func (q *queue) drain(next *job) {
	for ; next != nil; next = q.advance() {
		if next.ctx.Err() == nil {
			next.work(next.ctx)
		}
		next.stop()
	}
}

// advance drops the job that has ended, and returns the next.
func (q *queue) advance() *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs[0] = nil // it holds a tree
	q.jobs = q.jobs[1:]
	if len(q.jobs) > 0 {
		return q.jobs[0]
	}
	close(q.drained)
	q.drained = nil
	return nil
}

func (q *queue) has(step int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(q.jobs, func(j *job) bool { return j.step == step && j.ctx.Err() == nil })
}

func (q *queue) cancel(step int) { q.cancelIf(func(j *job) bool { return j.step == step }) }
func (q *queue) cancelAll()      { q.cancelIf(func(*job) bool { return true }) }

func (q *queue) cancelIf(unwanted func(*job) bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range q.jobs {
		if unwanted(j) {
			j.stop()
		}
	}
}

func (q *queue) idle() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.drained != nil {
		return q.drained
	}
	closed := make(chan struct{})
	close(closed)
	return closed
}
