package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/cairn/cairn/agent"
)

// ErrMaxCost ends a run once the money is spent.
var ErrMaxCost = errors.New("the cost limit was reached")

var errNoPrice = errors.New("--max-cost cannot be enforced: the cost of this model's replies is not known. Give its prices in the config, or leave the limit out")

// Meter counts what every request of the process costs: replies, failed attempts, summaries and subagents.
type Meter struct {
	mu      sync.Mutex
	dollars float64
}

func (m *Meter) add(dollars float64) (total float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.dollars += dollars
	return m.dollars
}

// Add counts a cost that is no model's reply, such as a search's.
func (m *Meter) Add(dollars float64) { m.add(dollars) }

// Middleware counts requests, and makes no more once limit is spent. Zero is no limit. A reply
// with no cost ends a run that has a limit, unless the model is free. List it last.
func (m *Meter) Middleware(limit float64, isFree func() bool) agent.Middleware {
	spent := func(dollars float64) bool { return m.add(dollars) >= limit && limit > 0 }
	return agent.Middleware{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		if spent(0) {
			return agent.Message{}, ErrMaxCost
		}
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		emit := req.Emit
		req.Emit = func(event agent.Event) {
			// The model reports an attempt that was billed and gave no reply, and would then try again.
			if failed, isUsage := event.(agent.UsageEvent); isUsage && spent(failed.Cost) {
				stop(ErrMaxCost)
			}
			emit(event)
		}
		reply, err := next.Generate(ctx, req)
		if err != nil && errors.Is(context.Cause(ctx), ErrMaxCost) {
			return reply, ErrMaxCost
		}
		m.add(reply.Usage.Cost)
		if err == nil && limit > 0 && reply.Usage.Cost == 0 && !isFree() {
			return agent.Message{}, errNoPrice
		}
		return reply, err
	}}
}
