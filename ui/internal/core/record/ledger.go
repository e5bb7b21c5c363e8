package record

import (
	"context"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/core/protocol"
)

// asideKey holds, one after another, the things that happened outside the history.
const asideKey = "aside"

// aside is a call that the model did not make, such as a check, or the tokens of a subagent.
type aside struct {
	Call   *agent.CallEvent   `json:"call,omitempty"`
	Result *agent.ResultEvent `json:"result,omitempty"`
	Took   time.Duration      `json:"took,omitempty"`
	Usage  *agent.Usage       `json:"usage,omitempty"`
	// Step is set if Usage is not that of the step in progress.
	Step int `json:"step,omitempty"`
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
	// warned has what the user has been told of those.
	warned []string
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
func (r *Record) Work(step int) Work {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.charge(agent.Usage{})
	return r.work[step]
}

// Total returns the conversation's tokens.
func (r *Record) Total() agent.Usage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.total
}

// EditPlan is the user's edit of the plan.
func (r *Record) EditPlan(change func(*todo.Plan) error) error {
	plan, err := todo.Edit(r.Thread(), change)
	if err == nil {
		r.Follow(plan)
		r.followEvent(plan.Steps)
	}
	return err
}

func (r *Record) followEvent(steps []todo.Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.follow(steps)
}

// StartClock begins to charge time to the step in progress.
func (r *Record) StartClock() {
	r.followEvent(r.Plan().Steps)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.since = time.Now()
}

// StopClock ends that.
func (r *Record) StopClock() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.charge(agent.Usage{})
	r.since = time.Time{}
}

// SaveUsage stores tokens that no message of the history carries.
func (r *Record) SaveUsage(usage agent.Usage) error { return r.SaveWork(0, Work{Usage: usage}) }

// SaveWork stores what a subagent has spent on a step.
func (r *Record) SaveWork(step int, work Work) error {
	if step != 0 {
		r.mu.Lock()
		r.add(step, agent.Usage{}, work.Took) // its tokens were counted as they came
		r.mu.Unlock()
	}
	return r.Thread().Save(asideKey, aside{Usage: &work.Usage, Took: work.Took, Step: step})
}

// SavingUsage stores the tokens of summaries and of failed attempts. List it before the compaction.
func (r *Record) SavingUsage() agent.Middleware {
	return agent.Middleware{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		emit := req.Emit
		req.Emit = func(event agent.Event) {
			if e, isUsage := event.(agent.UsageEvent); isUsage {
				_ = r.SaveUsage(e.Usage) // if the disk is full, the run's own next record says so
			}
			emit(event)
		}
		return next.Generate(ctx, req)
	}}
}

// Observe accounts for an event of a run, and returns it with its step.
func (r *Record) Observe(event agent.Event) agent.Event {
	switch e := event.(type) {
	case todo.Event:
		r.followEvent(e.Steps)
	case agent.UsageEvent:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.charge(e.Usage)
		return protocol.Usage{UsageEvent: e, Step: r.step}
	case protocol.Usage: // of a subagent that has a step of its own
		r.mu.Lock()
		defer r.mu.Unlock()
		r.add(e.Step, e.Usage, 0)
	case protocol.Call:
		r.startCall(e.CallEvent)
	case agent.CallEvent:
		return r.startCall(e)
	case agent.ResultEvent:
		if call, isAside := r.endCall(e.ID); isAside {
			_ = r.Thread().Save(asideKey, aside{Call: &call, Result: &e, Took: e.Took}) // as in SavingUsage
		}
	}
	return event
}

func (r *Record) startCall(e agent.CallEvent) protocol.Call {
	isAside := !r.inHistory(e.ID)
	r.mu.Lock()
	defer r.mu.Unlock()
	if isAside {
		if r.asides == nil {
			r.asides = map[string]agent.CallEvent{}
		}
		r.asides[e.ID] = e
	}
	return protocol.Call{CallEvent: e, Step: r.step}
}

func (r *Record) endCall(id string) (call agent.CallEvent, isAside bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, isAside = r.asides[id]
	delete(r.asides, id)
	return call, isAside
}

// inHistory reports whether a running call is one that the model made.
func (r *Record) inHistory(id string) bool {
	return slices.ContainsFunc(lastCalls(r.Thread().Messages()), func(call agent.Call) bool { return call.ID == id })
}

func lastCalls(messages []agent.Message) []agent.Call {
	for _, m := range slices.Backward(messages) {
		if m.Role == agent.RoleAssistant {
			return m.Calls
		}
	}
	return nil
}
