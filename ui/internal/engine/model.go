package engine

import (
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
	// name and cfg are what it was connected with.
	name   string
	cfg    config.Config
	spares spares
	// server is set if cairn runs the model itself.
	server *sharedServer
	// asked counts the times that the server has been asked about the model.
	asked atomic.Int32
}

// Identity says who gets a model's requests. One that cairn runs itself has no address.
type Identity struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
}

// Identity returns the model's own.
func (m *Model) Identity() Identity {
	if m.server != nil {
		return Identity{Name: m.name}
	}
	return Identity{m.name, m.BaseURL()}
}

// Connect returns the model called name, and contacts nobody. Release it when done.
func (e *Engine) Connect(cfg config.Config, name string) (*Model, error) {
	m := &Model{engine: e, name: name, cfg: cfg}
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
	if m == nil {
		return
	}
	m.spares.release()
	if m.server != nil {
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

// explainCrash gives a dead server's last words in place of the failure to reach it.
func (m *Model) explainCrash(ctx context.Context, err error) error {
	if err == nil || m.server == nil {
		return err
	}
	select {
	case m.server.turn <- struct{}{}:
		defer func() { <-m.server.turn }()
		if crash := m.server.Failure(); crash != nil {
			return &agent.UnavailableError{Err: crash}
		}
	case <-ctx.Done():
	}
	return err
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
