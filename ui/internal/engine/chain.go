package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
)

// longestNap is how long a wait for a quota lasts before it is tried again. A server's time may be missing, or in another zone.
const longestNap = 10 * time.Minute

// spares are a model's fallbacks, which are connected when first needed and then keep what they have learned.
type spares struct {
	mu     sync.Mutex // guards byName
	byName map[string]*Model
}

func (s *spares) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.byName {
		m.Release()
	}
	s.byName = nil
}

func (m *Model) spare(name string) (*Model, error) {
	s := &m.spares
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == nil {
		cfg := m.cfg
		cfg.Effort, cfg.Context = "", 0 // those were given for the first model
		spare, err := m.engine.Connect(cfg, name)
		if err != nil {
			return nil, err
		}
		if s.byName == nil {
			s.byName = map[string]*Model{}
		}
		s.byName[name] = spare
	}
	return s.byName[name], nil
}

// Chain is the model of one run: the chosen one and then, as each becomes unavailable, its fallbacks.
type Chain struct {
	first   *Model
	current atomic.Pointer[Model]
	// used counts the fallbacks that have had their turn.
	used atomic.Int32
}

// Chain returns a chain that starts at m.
func (m *Model) Chain() *Chain {
	c := &Chain{first: m}
	c.current.Store(m)
	return c
}

// Fork returns a chain for a subagent, which starts where c has got to.
func (c *Chain) Fork() *Chain {
	fork := c.first.Chain()
	fork.current.Store(c.Current())
	fork.used.Store(c.used.Load())
	return fork
}

// First returns the model that was chosen.
func (c *Chain) First() *Model { return c.first }

// Current returns the model that takes the next request.
func (c *Chain) Current() *Model { return c.current.Load() }

// Generate asks the current model.
func (c *Chain) Generate(ctx context.Context, req agent.Request) (agent.Message, error) {
	return c.Current().Generate(ctx, req)
}

// SupportsSchema is that of the current model.
func (c *Chain) SupportsSchema() bool { return c.Current().SupportsSchema() }

// Window is that of the current model.
func (c *Chain) Window() int { return c.Current().Window() }

// IsSmall is that of the current model.
func (c *Chain) IsSmall() bool { return c.Current().IsSmall() }

// IsFree is that of the current model.
func (c *Chain) IsFree() bool { return c.Current().IsFree() }

// Middleware waits for the model before each round. By then the prompt is stored, so giving up on a
// long download does not lose it. Only a request is ever made again, so no call runs twice. With no
// fallback left, mayWait is asked whether to wait for a quota. List it before the compaction, since
// the next model may have a smaller window.
func (c *Chain) Middleware(warn func(string), mayWait func(ctx context.Context, question error) bool) agent.Middleware {
	await := func(ctx context.Context, run *agent.Run) error {
		return c.Current().Await(ctx, func(stage string) { run.Emit(agent.NoticeEvent{Text: stage}) }, warn)
	}
	return agent.Middleware{
		BeforeModel: await,
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
			var soonest *outage
			waited := false
			for {
				reply, err := next.Generate(ctx, req)
				err = c.Current().explainCrash(ctx, err)
				down, is := errors.AsType[*agent.UnavailableError](err)
				if !is || ctx.Err() != nil {
					return reply, err
				}
				now := &outage{down, c.Current()}
				soonest = soonest.orSooner(now)
				if !c.advance(run, now) {
					if soonest == nil || !waited && !mayWait(ctx, soonest.question()) {
						return reply, err
					}
					soonest.wait(ctx, req, waited)
					waited = true
					c.current.Store(soonest.model)
					soonest = nil
				}
				req.Emit(agent.RetryEvent{Round: req.Round})
				if err := cmp.Or(ctx.Err(), await(ctx, run)); err != nil {
					return agent.Message{}, err
				}
			}
		},
		AfterModel: func(ctx context.Context, _ *agent.Run, _ agent.Message) error {
			c.Current().discover(ctx, 2, warn) // some servers can tell the window only once the model is loaded
			return nil
		},
	}
}

// advance goes on to the next fallback that can be used, and says so.
func (c *Chain) advance(run *agent.Run, from *outage) bool {
	for names := c.first.cfg.Fallback; int(c.used.Load()) < len(names); {
		name := names[c.used.Add(1)-1]
		if name == c.first.name {
			continue
		}
		spare, err := c.first.spare(name)
		if err != nil {
			run.Emit(agent.Notice(notice.New("A fallback cannot be used: %w", err)))
			continue
		}
		run.Emit(agent.Notice(notice.New("%s is not available, so this run goes on with %s (%s)", from.model.name, name, from.cause())))
		c.current.Store(spare)
		return true
	}
	return false
}

// outage is a model that takes no requests for now.
type outage struct {
	*agent.UnavailableError
	model *Model
}

// orSooner returns the one whose quota comes back first, or nil if neither's does. o may be nil.
func (o *outage) orSooner(other *outage) *outage {
	if other.Resets && (o == nil || !other.At.IsZero() && other.At.Before(o.At)) {
		return other
	}
	return o
}

// cause leaves out the advice, which is being followed.
func (o *outage) cause() string {
	cause, _, _ := strings.Cut(o.Error(), "\n")
	return cause
}

func (o *outage) question() error {
	if o.At.IsZero() {
		return notice.New("The quota of %s is spent (%s). Wait until it resets, and then go on?", o.model.name, o.cause())
	}
	return notice.New("The quota of %s is spent until %s. Wait, and then go on?", o.model.name, o.At.Local().Format("01-02 15:04"))
}

// wait lasts until the reset, which may have passed while the user decided. If it has proved wrong before, it is not believed.
func (o *outage) wait(ctx context.Context, req agent.Request, again bool) {
	nap := longestNap
	if left := time.Until(o.At); left > 0 || !o.At.IsZero() && !again {
		nap = min(nap, max(left, 0)+time.Second)
	}
	req.Emit(agent.RetryEvent{Round: req.Round, Error: o.cause(), Wait: nap.Round(time.Second).Seconds()})
	select {
	case <-time.After(nap):
	case <-ctx.Done():
	}
}
