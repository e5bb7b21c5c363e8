package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
)

const (
	maxBackoff = 30 * time.Second
	// maxWait is the longest pause that a server may ask for. Past it the user had better decide.
	maxWait = 5 * time.Minute
	// maxPauses is how often a server may pause one reply, and maxDeadConnections how many kept connections may prove dead.
	maxPauses, maxDeadConnections = 8, 2
)

// Generate streams the next reply. It retries what is transient, and returns an [agent.OverflowError]
// for a request that exceeds the window. An attempt that is billed but gives no reply is reported
// as an [agent.UsageEvent], and if ctx is cancelled by then, no other follows.
func (c *Client) Generate(ctx context.Context, req agent.Request) (agent.Message, error) {
	reply, err := c.generate(ctx, req, throttledRetries)
	if err == nil && c.learned().has(textTools) && onlyDescribes(req, reply) {
		return c.askForCall(ctx, req, reply)
	}
	return reply, err
}

// generation is the attempts at one reply.
type generation struct {
	client *Client
	req    agent.Request
	// settings are as they were before any of the changes.
	settings
	changes                  changes
	maxRetries               int
	retries, deadConnections int
	raised                   bool
	// paused are the parts of the reply that the server has paused after.
	paused []*draft
	// losses tell the user what a remedy has cost. They are said only once it has worked.
	losses []error
}

func (c *Client) generate(ctx context.Context, req agent.Request, maxRetries int) (agent.Message, error) {
	if c.model == "" {
		return agent.Message{}, errors.New("a provider is named, but no model")
	}
	if req.Emit == nil {
		req.Emit = func(agent.Event) {}
	}
	// llama-server drops tools without an error, so its first request cannot go before it has been asked.
	if len(req.Tools) > 0 && (c.origin == "llamacpp" || c.origin == "local") && !c.askedTemplate.Load() {
		c.askLlama(ctx)
	}
	h := c.learned()
	g := &generation{client: c, req: req, settings: settings{h, c.firstLimit(h), c.withheldIn(req.Messages)}, maxRetries: maxRetries}
	for {
		s := g.current()
		d := newDraft(g.req, s.habits)
		f := c.attempt(ctx, g.req, s, d)
		if f == nil && !d.isPaused() {
			return g.succeed(d), nil
		}
		if d.usage != (agent.Usage{}) {
			req.Emit(agent.UsageEvent{Usage: c.priced(d)})
		}
		var err error
		switch {
		case ctx.Err() != nil:
		case f == nil:
			err = g.resume(d)
		default:
			err = g.recover(ctx, f, d)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return agent.Message{}, err
		}
	}
}

func (g *generation) current() settings { return g.changes.applyTo(g.settings) }

// succeed keeps what the attempts have taught, and returns the reply.
func (g *generation) succeed(d *draft) agent.Message {
	c := g.client
	d.withheld = g.keepChanges()
	if g.raised {
		c.raisedOutput.Store(int64(g.limit))
	}
	for _, loss := range g.losses {
		g.req.Emit(agent.Notice(loss))
	}
	for _, earlier := range slices.Backward(g.paused) {
		d.prepend(earlier)
	}
	return d.message(c.origin, c.priced(d))
}

// resume sends a paused reply back, for the server to go on with.
func (g *generation) resume(d *draft) error {
	if len(g.paused) == maxPauses {
		return fmt.Errorf("the server paused the reply more than %d times", maxPauses)
	}
	g.paused = append(g.paused, d)
	g.req.Messages = append(slices.Clip(g.req.Messages), d.message(g.client.origin, agent.Usage{}))
	return nil
}

// recover prepares another attempt after a failure, or returns the error to give up with.
func (g *generation) recover(ctx context.Context, f *failure, d *draft) error {
	c := g.client
	f.words = excerpt(c.redact(f.words))
	if f.deadConnection && d.size == 0 && g.deadConnections < maxDeadConnections {
		g.deadConnections++
		return nil
	}
	if g.adjustLimit(f, d) {
		return nil
	}
	if f.tooManyBytes() && g.applyRemedy(f) {
		return nil
	}
	if window, overflows := f.overflow(); overflows {
		if window > 0 {
			c.enforced.Store(int64(window))
		}
		if d.size > 0 { // a shorter request may follow in this round
			g.req.Emit(agent.RetryEvent{Round: g.req.Round, Error: f.Error()})
		}
		return &agent.OverflowError{Window: window, Message: f.Error()}
	}
	if f.unknownModel() {
		return c.explainName(ctx, f)
	}
	if d.size == 0 && g.applyRemedy(f) {
		return nil
	}
	if g.retries >= min(f.retries(), g.maxRetries) {
		return unavailable(f, c.explain(f))
	}
	backoff := min(c.firstWait<<g.retries, maxBackoff)
	wait := cmp.Or(f.wait, backoff+rand.N(backoff/8+1))
	g.retries++
	g.req.Emit(agent.RetryEvent{Round: g.req.Round, Error: f.Error(), Wait: wait.Round(time.Millisecond).Seconds()})
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return nil
}

// unavailable marks the error of a failure that another model, or a wait, may get past.
func unavailable(f *failure, err error) error {
	spent := f.quotaSpent() || f.wait > maxWait
	if !spent && !f.outOfCredit() && !f.outsidePlan() && (f.retries() == 0 || f.kind == unanswered) {
		return err
	}
	return &agent.UnavailableError{Err: err, Resets: spent, At: f.resetTime()}
}

// adjustLimit changes the output limit, if that is what failed and it can be changed.
func (g *generation) adjustLimit(f *failure, d *draft) bool {
	c := g.client
	if f.kind == outOfOutput {
		higher := c.higherLimit(g.current(), d.usage.Output)
		if higher == 0 || g.raised || g.maxRetries == 0 {
			return false
		}
		g.limit, g.raised = higher, true
		g.req.Emit(agent.RetryEvent{Round: g.req.Round, Error: fmt.Sprintf("%s, so the limit is raised to %d tokens", f, higher)})
		return true
	}
	allowed := f.allowedOutput()
	if allowed < leastLimit || g.limit > 0 && allowed >= g.limit || c.usersLimit() > 0 {
		return false
	}
	g.limit = allowed
	if f.status == http.StatusPaymentRequired {
		g.losses = append(g.losses, notice.New("The balance pays for only %d tokens of output, so this reply was limited to that.", allowed))
	} else {
		c.statedOutput.Store(int64(allowed))
	}
	return true
}
