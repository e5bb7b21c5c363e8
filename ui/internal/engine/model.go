package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/ui/internal/config"
)

// A request waits this long for the server to tell its window, and no longer.
const discoveryWait = 300 * time.Millisecond

// Model is a model that is ready to be asked. It is safe for concurrent use.
type Model struct {
	*model.Client
	engine *Engine
	// server is set if cairn runs the model itself.
	server *sharedServer
	// asked counts the times that the server has been asked about the model.
	asked atomic.Int32
}

// Connect returns the model called name, and contacts nobody. Release it when done.
func (e *Engine) Connect(cfg config.Config, name string) (*Model, error) {
	m := &Model{engine: e}
	var err error
	if source, isLocal := localSource(cfg, name); isLocal {
		if m.server, err = e.useServer(source, cfg.Context); err != nil {
			return nil, fmt.Errorf("model %q: %w", name, err)
		}
		cfg, name = servedBy(m.server.Server, cfg)
	}
	if m.Client, err = openModel(cfg, name); err != nil {
		m.Release()
		return nil, err
	}
	return m, nil
}

func openModel(cfg config.Config, name string) (*model.Client, error) {
	return model.Open(name, model.Options{Providers: cfg.Providers, Effort: cfg.Effort, Window: cfg.Context,
		IdleTimeout: config.Seconds(cfg.IdleTimeout), Getenv: cfg.Getenv})
}

// Release stops the model's server, if cairn runs one and nothing else uses it. m may be nil.
func (m *Model) Release() {
	if m != nil && m.server != nil {
		m.engine.releaseServer(m.server)
	}
}

// IsFree reports whether requests are known to cost nothing.
func (m *Model) IsFree() bool { return m.server != nil || m.Client.IsFree() }

// Await returns once the model takes requests. progress hears how its server's start goes, and
// warn, perhaps later, what the server says of the model.
func (m *Model) Await(ctx context.Context, progress, warn func(string)) error {
	if err := m.awaitServer(ctx, progress); err != nil {
		return err
	}
	m.discover(ctx, 1, warn)
	return nil
}

func (m *Model) awaitServer(ctx context.Context, progress func(string)) error {
	if m.server == nil {
		return nil
	}
	select {
	case m.server.turn <- struct{}{}:
		defer func() { <-m.server.turn }()
		return m.server.Wait(ctx, progress)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Middleware waits for the model before each round. By then the prompt is stored, so giving up on
// a long download does not lose it.
func (m *Model) Middleware(warn func(string)) agent.Middleware {
	return agent.Middleware{
		BeforeModel: func(ctx context.Context, run *agent.Run) error {
			return m.Await(ctx, func(stage string) { run.Emit(agent.NoticeEvent{Text: stage}) }, warn)
		},
		WrapModel: m.explainCrash,
		AfterModel: func(ctx context.Context, _ *agent.Run, _ agent.Message) error {
			m.discover(ctx, 2, warn) // some servers can tell the window only once the model is loaded
			return nil
		},
	}
}

// explainCrash gives a dead server's last words in place of the failure to reach it.
func (m *Model) explainCrash(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
	reply, err := next.Generate(ctx, req)
	if err == nil || m.server == nil {
		return reply, err
	}
	select {
	case m.server.turn <- struct{}{}:
		defer func() { <-m.server.turn }()
		return reply, cmp.Or(m.server.Failure(), err)
	case <-ctx.Done():
		return reply, err
	}
}

// discover asks about the model for the nth time, unless that has been done.
func (m *Model) discover(ctx context.Context, nth int32, warn func(string)) {
	if !m.asked.CompareAndSwap(nth-1, nth) {
		return
	}
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		for _, warning := range m.Discover(context.WithoutCancel(ctx)) {
			warn(warning)
		}
	}()
	select {
	case <-answered:
	case <-ctx.Done():
	case <-time.After(discoveryWait):
	}
}
