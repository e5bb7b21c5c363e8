package agent

import (
	"context"
	"errors"
)

// Perform gives work a [Run] in which it makes calls itself, with [Run.Call]. There are no rounds, so
// of the middleware only the wrappers take part, and config needs a model only for [Run.Generate].
// Calls may overlap, so emit must be safe for concurrent use.
func Perform(ctx context.Context, config Config, thread *Thread, emit func(Event), work func(context.Context, *Run) error) error {
	a, err := build(config)
	if err != nil {
		return err
	}
	if !thread.running.CompareAndSwap(false, true) {
		return errThreadBusy
	}
	defer thread.running.Store(false)
	ctx, run := a.newRun(ctx, thread, emit)
	defer run.abort(nil)
	if err := run.answerOpenCalls(); err != nil {
		return err
	}
	return caught(func() error { return work(ctx, run) })
}

var errThreadBusy = errors.New("the thread already has a run going")

func (a *Agent) newRun(ctx context.Context, thread *Thread, emit func(Event)) (context.Context, *Run) {
	run := &Run{Thread: thread, Store: a.config.Store, agent: a, emit: emit}
	ctx = context.WithValue(ctx, runKey{}, run)
	ctx = context.WithValue(ctx, callKey{}, "")
	ctx, run.abort = context.WithCancelCause(ctx)
	return ctx, run
}
