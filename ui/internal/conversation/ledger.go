package conversation

import (
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
)

// asideKey holds, one after another, the things that happened outside the history.
const asideKey = "aside"

// aside is a call that the model did not make, such as a check, or the tokens of a subagent.
type aside struct {
	Call   *agent.CallEvent   `json:"call,omitempty"`
	Result *agent.ResultEvent `json:"result,omitempty"`
	Took   time.Duration      `json:"took,omitempty"`
	Usage  *agent.Usage       `json:"usage,omitempty"`
}

// Call is a call with the step that it belongs to, if any.
type Call struct {
	agent.CallEvent
	Step int `json:"step"`
}

// Usage is a model call's tokens with the step that they belong to, if any.
type Usage struct {
	agent.UsageEvent
	Step int `json:"step"`
}

// Work is what a step has cost.
type Work struct {
	agent.Usage
	Took time.Duration
}

// ledger charges tokens and time to the step in progress.
type ledger struct {
	step  int
	work  map[int]Work
	total agent.Usage
	// since is when time was last charged. It is zero between runs.
	since time.Time
	// asides are the running calls that the history will not hold.
	asides map[string]agent.CallEvent
	// untracked counts the calls whose changes the journal may lack.
	untracked int
}

// charge gives the step in progress usage, and the time since the last charge.
func (l *ledger) charge(usage agent.Usage) {
	var took time.Duration
	if now := time.Now(); !l.since.IsZero() {
		took, l.since = now.Sub(l.since), now
	}
	l.add(l.step, usage, took)
}

func (l *ledger) add(step int, usage agent.Usage, took time.Duration) {
	if l.work == nil {
		l.work = map[int]Work{}
	}
	l.work[step] = Work{l.work[step].Add(usage), l.work[step].Took + took}
	l.total = l.total.Add(usage)
}

func (l *ledger) follow(steps []todo.Step) {
	l.charge(agent.Usage{})
	l.step = todo.Plan{Steps: steps}.Current().ID
}

// Work returns what a step has cost so far.
func (c *Conversation) Work(step int) Work {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.charge(agent.Usage{})
	return c.work[step]
}

// Total returns the conversation's tokens.
func (c *Conversation) Total() agent.Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}

// EditPlan is the user's edit of the plan.
func (c *Conversation) EditPlan(change func(*todo.Plan) error) error {
	plan, err := todo.Edit(c.Thread, change)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.follow(plan.Steps)
	}
	return err
}

// Clock starts or stops charging time.
func (c *Conversation) Clock(running bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.charge(agent.Usage{})
	if c.since = (time.Time{}); running {
		c.since = time.Now()
	}
}

// SaveUsage stores tokens that no message of the history carries.
func (c *Conversation) SaveUsage(usage agent.Usage) error {
	return c.Thread.Save(asideKey, aside{Usage: &usage})
}

// Observe accounts for an event of a run, and returns it with its step.
func (c *Conversation) Observe(event agent.Event) agent.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := event.(type) {
	case todo.Event:
		c.follow(e.Steps)
	case agent.UsageEvent:
		c.charge(e.Usage)
		return Usage{e, c.step}
	case agent.CallEvent:
		if !c.inHistory(e.ID) {
			if c.asides == nil {
				c.asides = map[string]agent.CallEvent{}
			}
			c.asides[e.ID] = e
		}
		return Call{e, c.step}
	case agent.ResultEvent:
		if call, isAside := c.asides[e.ID]; isAside {
			delete(c.asides, e.ID)
			// If the disk is full, the run's own next record says so.
			_ = c.Thread.Save(asideKey, aside{Call: &call, Result: &e, Took: e.Took})
		}
	}
	return event
}

// inHistory reports whether a running call is one that the model made.
func (c *Conversation) inHistory(id string) bool {
	return slices.ContainsFunc(lastCalls(c.Thread.Messages()), func(call agent.Call) bool { return call.ID == id })
}

func lastCalls(messages []agent.Message) []agent.Call {
	for _, m := range slices.Backward(messages) {
		if m.Role == agent.RoleAssistant {
			return m.Calls
		}
	}
	return nil
}
