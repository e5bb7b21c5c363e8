package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
)

const (
	maxBackoff = 30 * time.Second
	// maxWait is the longest pause that a server may ask for. Past it the user had better decide.
	maxWait = 5 * time.Minute
	// usageGrace is how long the token counts may trail a finished reply.
	usageGrace = 3 * time.Second
)

// Generate streams the next reply. It retries what is transient, and returns an
// [agent.OverflowError] for a request that exceeds the window.
func (c *Client) Generate(ctx context.Context, req agent.Request) (agent.Message, error) {
	return c.generate(ctx, req, throttledRetries)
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
	h := habits(c.habits.Load())
	var losses []agent.Event
	for retries := 0; ; {
		d := newDraft(req, h)
		f := c.attempt(ctx, req, h, d)
		if f == nil {
			c.habits.Or(uint32(h))
			for _, loss := range losses {
				req.Emit(loss)
			}
			return d.message(c.origin, c.priced(d.usage)), nil
		}
		if ctx.Err() != nil {
			return agent.Message{}, ctx.Err()
		}
		if d.usage != (agent.Usage{}) {
			req.Emit(agent.UsageEvent{Usage: c.priced(d.usage)}) // a failed attempt is billed too
		}
		f.words = excerpt(c.redact(f.words))
		if window, overflows := f.overflow(); overflows {
			if window > 0 {
				c.enforced.Store(int64(window))
			}
			if d.size > 0 { // a shorter request may follow in this round
				req.Emit(agent.RetryEvent{Round: req.Round, Error: f.Error()})
			}
			return agent.Message{}, &agent.OverflowError{Window: window, Message: f.Error()}
		}
		if r, found := c.remedyFor(f, req, h); found && d.size == 0 {
			if h |= r.habit; r.loss != "" {
				losses = append(losses, agent.NoticeEvent{Text: fmt.Sprintf("%s does not take %s, so cairn sends none (%s)", c.model, r.loss, f)})
			}
			continue
		}
		if retries >= min(f.retries(), maxRetries) {
			return agent.Message{}, c.explain(f)
		}
		backoff := min(c.firstWait<<retries, maxBackoff)
		wait := cmp.Or(f.wait, backoff+rand.N(backoff/8+1))
		retries++
		req.Emit(agent.RetryEvent{Round: req.Round, Error: f.Error(), Wait: wait.Round(time.Millisecond).Seconds()})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return agent.Message{}, ctx.Err()
		}
	}
}

// remedyFor finds a habit that answers a refusal and changes the request.
func (c *Client) remedyFor(f *failure, req agent.Request, h habits) (remedy, bool) {
	if !f.aboutRequest() {
		return remedy{}, false
	}
	sent := c.body(req, h)
	for _, r := range slices.Concat(remedies, guesses) {
		if r.habit == textTools && c.provider.Tools == "native" {
			continue
		}
		fits := mentions(f.words, r.signs...) || r.signs == nil && f.badRequest()
		if fits && !slices.EqualFunc(sent, c.body(req, h|r.habit), bytes.Equal) {
			return r, true
		}
	}
	return remedy{}, false
}

// attempt makes one request, and leaves as much of the reply as came in d.
func (c *Client) attempt(ctx context.Context, req agent.Request, h habits, d *draft) *failure {
	x := c.newExchange(ctx, c.body(req, h))
	defer x.end()
	stream, err := x.open(h)
	if err != nil {
		return x.failure(err)
	}
	read := d.readChat
	if h.has(useResponses) {
		read = d.readResponses
	}
	for !d.closed {
		event, err := stream.RecvRaw()
		if err != nil {
			if d.finish != "" || x.events.done {
				break
			}
			if errors.Is(err, io.EOF) {
				err = errors.New("the connection closed before the reply was complete")
			}
			return x.failure(err)
		}
		// What is cut after the finish reason is only the token counts.
		if f := read(event); f != nil && (f.kind != dropped || d.finish == "") {
			return f
		}
		if d.size > maxReply || len(d.calls) > maxCalls {
			return tooLarge()
		}
		if d.finish != "" {
			x.idle = min(x.idle, usageGrace)
		}
	}
	x.drain()
	return d.conclude()
}

func (c *Client) priced(u agent.Usage) agent.Usage {
	if p, known := c.provider.Prices[c.model]; known {
		u.Cost = (float64(u.Input-u.Cached)*p.Input + float64(u.Cached)*cmp.Or(p.Cached, p.Input) + float64(u.Output)*p.Output) / 1e6
	}
	return u
}
