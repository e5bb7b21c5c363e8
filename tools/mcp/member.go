package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxTries is how often running a server is started without success, with retryPause more between each two.
	maxTries   = 3
	retryPause = 500 * time.Millisecond
)

// member is one server of a pool, through all its connections.
type member struct {
	pool   *Pool
	name   string
	server Server
	wake   chan struct{}

	mu    sync.Mutex // guards the rest
	state state
	// changed is closed at each change of state.
	changed chan struct{}
}

type state struct {
	Status
	offer
	connection *connection // nil unless it is ready
	failures   int
	closed     bool
}

func newMember(pool *Pool, name string, server Server) *member {
	return &member{pool: pool, name: name, server: server, wake: make(chan struct{}, 1), changed: make(chan struct{}),
		state: state{Status: Status{Name: name, State: Starting}}}
}

func (m *member) now() state {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state
}

func (m *member) update(change func(*state)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.state)
	close(m.changed)
	m.changed = make(chan struct{})
}

// until waits for a state that fits, or for ctx to end, and returns the last that it saw.
func (m *member) until(ctx context.Context, fits func(state) bool) state {
	for {
		m.mu.Lock()
		s, changed := m.state, m.changed
		m.mu.Unlock()
		if fits(s) || ctx.Err() != nil {
			return s
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (m *member) settle(ctx context.Context) state {
	return m.until(ctx, func(s state) bool { return s.State != Starting })
}

// wakeIf starts a server that is at rest, if its state fits.
func (m *member) wakeIf(fits func(state) bool) {
	m.update(func(s *state) {
		if !s.closed && (s.State == Stopped || s.State == Failed) && fits(*s) {
			s.State, s.Error = Starting, ""
			m.wake <- struct{}{}
		}
	})
}

// live connects whenever it is woken, until ctx ends. Nothing restarts by itself, so a server that
// keeps dying costs nothing while nobody calls it.
func (m *member) live(ctx context.Context) {
	defer m.update(func(s *state) { s.State, s.offer, s.connection, s.closed = Failed, offer{}, nil, true })
	for tries := 1; ; {
		variables := &expansion{project: m.pool.dir}
		wasReady, err := m.serve(ctx, variables)
		var resume <-chan time.Time
		tries--
		switch {
		case wasReady:
			tries = maxTries
			m.update(func(s *state) { s.State, s.Error, s.connection = Stopped, variables.explain(err), nil })
		case tries > 0 && !errors.Is(err, errSilent) && !errors.Is(err, errLogin):
			resume = time.After(retryPause * time.Duration(maxTries-tries))
			m.update(func(s *state) { s.failures++ })
		default:
			tries = 1
			m.update(func(s *state) {
				*s = state{Status: Status{Name: m.name, State: Failed, Error: variables.explain(err)}, failures: s.failures + 1}
			})
		}
		select {
		case <-m.wake:
		case <-resume:
		case <-ctx.Done():
			return
		}
	}
}

// serve is the whole life of a connection, and returns why it ended.
func (m *member) serve(ctx context.Context, variables *expansion) (wasReady bool, err error) {
	server, err := variables.server(m.server)
	if err != nil {
		return false, err
	}
	connecting, cancel := context.WithTimeout(ctx, m.pool.timeout)
	defer cancel()
	c, err := m.pool.connect(connecting, server)
	if err != nil {
		return false, err
	}
	defer func() { err = c.close(err) }()
	c.explain = variables.explain
	for refresh := false; ; refresh = true {
		offer, err := m.list(connecting, c.session)
		if err != nil && !refresh {
			return false, err
		} else if err == nil {
			m.update(func(s *state) {
				*s = state{Status: Status{Name: m.name, State: Ready, Tools: offer.count}, offer: offer, connection: c}
			})
		}
		if err := c.awaitChange(ctx); err != nil {
			return true, err
		}
		connecting = ctx
	}
}

// request sends one request, over a new connection if the last has ended. It is sent a second time
// only when the server has said that it never took it.
func request[T any](ctx context.Context, m *member, send func(context.Context, *sdk.ClientSession) (T, error)) (answer T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("no answer came within %v", callTimeout))
	defer cancel()
	for again := true; ; again = false {
		m.wakeIf(func(s state) bool { return s.State == Stopped })
		s := m.settle(ctx)
		if ctx.Err() != nil {
			return answer, fmt.Errorf("MCP server %s: %w", m.name, context.Cause(ctx))
		} else if s.connection == nil {
			return answer, fmt.Errorf("MCP server %s: %s", m.name, s.Error)
		}
		c := s.connection
		if answer, err = abandoning(ctx, func() (T, error) { return send(ctx, c.session) }); err == nil {
			return answer, nil
		}
		expired := errors.Is(err, errExpired) || errors.Is(err, sdk.ErrSessionMissing)
		if !expired && !isBroken(err) {
			return answer, fmt.Errorf("MCP server %s: %s", m.name, c.explain(err))
		}
		c.drop(err)
		s = m.until(ctx, func(s state) bool { return s.connection != c })
		if !expired || !again {
			return answer, fmt.Errorf("MCP server %s: %s. The request may or may not have been carried out. The next one connects again", m.name, s.Error)
		}
	}
}

// abandoning returns when ctx ends, though do may be stuck in a write to a server that reads no more.
func abandoning[T any](ctx context.Context, do func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := do()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	}
}
