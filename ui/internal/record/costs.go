package record

import (
	"context"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
)

// Work is what a step has cost.
type Work struct {
	agent.Usage
	Took time.Duration
}

// account charges tokens and time to the step in progress.
type account struct {
	step  int
	work  map[int]Work
	total agent.Usage
	// since is when time was last charged. It is zero between runs.
	since time.Time
}

// charge gives the step in progress usage, and the time since the last charge.
func (a *account) charge(usage agent.Usage) {
	var took time.Duration
	if now := time.Now(); !a.since.IsZero() {
		took, a.since = now.Sub(a.since), now
	}
	a.add(a.step, usage, took)
}

func (a *account) add(step int, usage agent.Usage, took time.Duration) {
	if a.work == nil {
		a.work = map[int]Work{}
	}
	a.work[step] = Work{a.work[step].Add(usage), a.work[step].Took + took}
	a.total = a.total.Add(usage)
}

func (a *account) follow(steps []todo.Step) {
	a.charge(agent.Usage{})
	a.step = todo.Plan{Steps: steps}.Current().ID
}

// Costs has the tokens and the time of a conversation, by step.
type Costs struct {
	thread *agent.Thread

	mu      sync.Mutex // guards account
	account account
}

func (c *Costs) change(do func(*account)) (step int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do(&c.account)
	return c.account.step
}

func (c *Costs) follow(steps []todo.Step) { c.change(func(a *account) { a.follow(steps) }) }

// Of returns what a step has cost so far.
func (c *Costs) Of(step int) (work Work) {
	c.change(func(a *account) {
		a.charge(agent.Usage{})
		work = a.work[step]
	})
	return work
}

// Total returns the conversation's tokens.
func (c *Costs) Total() (total agent.Usage) {
	c.change(func(a *account) { total = a.total })
	return total
}

// StartClock charges time to the step in progress until stop.
func (c *Costs) StartClock() (stop func()) {
	c.follow(todo.Load(c.thread).Steps)
	c.change(func(a *account) { a.since = time.Now() })
	return func() {
		c.change(func(a *account) {
			a.charge(agent.Usage{})
			a.since = time.Time{}
		})
	}
}

// Save stores what no message of the history carries, such as a subagent's tokens. Step 0 stands for the step in progress.
func (c *Costs) Save(step int, work Work) error {
	if step != 0 {
		c.change(func(a *account) { a.add(step, agent.Usage{}, work.Took) }) // its tokens were counted as they came
	}
	return extraKey.Set(c.thread, extra{Usage: &work.Usage, Took: work.Took, Step: step})
}

// SaveExtras stores the tokens of summaries and of failed requests. List it before the compaction.
func (c *Costs) SaveExtras() agent.Middleware {
	return agent.Middleware{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		emit := req.Emit
		req.Emit = func(event agent.Event) {
			if e, isUsage := event.(agent.UsageEvent); isUsage {
				_ = c.Save(0, Work{Usage: e.Usage}) // if the disk is full, the run's own next record says so
			}
			emit(event)
		}
		return next.Generate(ctx, req)
	}}
}
