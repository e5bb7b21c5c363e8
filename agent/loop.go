package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// run is the whole life of a prompt. Whatever happens inside, it leaves no call without a result.
func (a *Agent) run(ctx context.Context, prompt string, opts []Option, emit func(Event)) (DoneEvent, error) {
	o := options{thread: &Thread{}}
	for _, apply := range opts {
		apply(&o)
	}
	if !o.thread.running.CompareAndSwap(false, true) {
		return DoneEvent{Messages: o.thread.Messages()}, errThreadBusy
	}
	defer o.thread.running.Store(false)

	ctx, r := a.newRun(ctx, o.thread, emit)
	defer r.abort(nil)

	var done DoneEvent
	err := caught(func() (err error) {
		if err = r.begin(ctx, Message{Text: prompt, Images: o.images}); err == nil {
			done.Text, err = r.loop(ctx)
		}
		return err
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		done.Output = r.output
	} else if errors.Is(err, ErrEnd) {
		err = nil
	}
	if endErr := r.end(context.WithoutCancel(ctx)); err == nil {
		err = endErr
	}
	done.Messages = r.Messages()
	return done, err
}

func (r *Run) begin(ctx context.Context, prompt Message) error {
	if err := r.answerOpenCalls(); err != nil {
		return err
	}
	for _, m := range r.agent.config.Middleware {
		if m.BeforeAgent != nil {
			if err := m.BeforeAgent(ctx, r); err != nil {
				return err
			}
		}
	}
	if prompt.Text != "" || len(prompt.Images) > 0 {
		return r.Prompt(ctx, prompt)
	}
	if len(r.Messages()) == 0 {
		return errors.New("the prompt is empty, and there is no history to go on from")
	}
	return nil
}

func (r *Run) loop(ctx context.Context) (answer string, err error) {
	for range r.agent.config.MaxRounds {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		reply, err := r.ask(ctx)
		if err != nil {
			return "", err
		}
		r.runCalls(ctx, reply.Calls)
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if len(reply.Calls) > 0 && !r.answered && !r.lastReply {
			continue
		}
		if sentBack, err := r.stop(ctx); err != nil || !sentBack {
			return reply.Text, errors.Join(err, ctx.Err())
		}
	}
	return "", ErrMaxRounds
}

// ask gets the next reply and stores it, so that every call is on record before it runs.
func (r *Run) ask(ctx context.Context) (Message, error) {
	middleware := r.agent.config.Middleware
	for _, m := range middleware {
		if m.BeforeModel != nil {
			if err := m.BeforeModel(ctx, r); err != nil {
				return Message{}, err
			}
		}
	}
	r.mu.Lock()
	r.round++
	r.answered, r.lastReply, r.output = false, false, nil
	r.mu.Unlock()

	begun := time.Now()
	reply, err := r.nextReply(ctx)
	if err != nil {
		return Message{}, err
	}
	reply.Role, reply.Calls, reply.Took = RoleAssistant, r.wellFormed(reply.Calls), time.Since(begun)
	if err := r.Append(reply); err != nil {
		return Message{}, err
	}
	if reply.Usage != (Usage{}) {
		r.emit(UsageEvent{reply.Usage})
	}
	for _, m := range slices.Backward(middleware) {
		if m.AfterModel != nil {
			if err := m.AfterModel(ctx, r, reply); err != nil {
				return Message{}, err
			}
		}
	}
	return reply, nil
}

func (r *Run) nextReply(ctx context.Context) (Message, error) {
	given := r.given
	if given == nil {
		return r.Generate(ctx)
	}
	r.given = nil
	r.emit(TextEvent{Text: given.Text})
	return *given, nil
}

// Generate sends the history to the model, by way of every WrapModel. It stores nothing.
func (r *Run) Generate(ctx context.Context) (Message, error) {
	var model Model = ModelFunc(func(ctx context.Context, req Request) (Message, error) {
		r.noteOffer(req.Tools)
		return r.agent.config.Model.Generate(ctx, req)
	})
	for _, m := range slices.Backward(r.agent.config.Middleware) {
		if next := model; m.WrapModel != nil {
			model = ModelFunc(func(ctx context.Context, req Request) (Message, error) { return m.WrapModel(ctx, r, req, next) })
		}
	}
	return model.Generate(ctx, Request{System: r.agent.system, Messages: r.Messages(), Tools: r.agent.tools.List(), Round: r.Round(), Emit: r.emit})
}

func (r *Run) stop(ctx context.Context) (sentBack bool, err error) {
	before := len(r.Messages())
	for _, m := range r.agent.config.Middleware {
		if m.OnStop != nil {
			if err := m.OnStop(ctx, r); err != nil {
				return false, err
			}
			if len(r.Messages()) > before {
				return true, nil
			}
		}
	}
	return false, nil
}

func (r *Run) end(ctx context.Context) error {
	err := r.answerOpenCalls()
	for _, m := range slices.Backward(r.agent.config.Middleware) {
		if m.AfterAgent != nil {
			if afterErr := caught(func() error { return m.AfterAgent(ctx, r) }); !errors.Is(afterErr, ErrEnd) {
				err = errors.Join(err, afterErr)
			}
		}
	}
	return err
}

// caught turns a panic in f into its error.
func caught(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	return f()
}
