package app

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/local"
)

const (
	// A request waits this long for the server to tell its window, and no longer.
	discoveryWait = 300 * time.Millisecond
	// serverWait, counted from the start, is how long a first request waits for MCP servers' tools.
	serverWait = 4 * time.Second
)

// connection is a model, and how far cairn has got with asking about it.
type connection struct {
	client *model.Client
	// server is set if cairn runs the model itself.
	server *local.Server
	asked  int
}

// connect does not start a server, and takes over last's if that has the same model.
func connect(cfg config.Config, name string, last *connection) (c *connection, err error) {
	c = &connection{}
	if source, isLocal := localSource(cfg, name); isLocal {
		if last != nil && last.server != nil && last.server.Source == source {
			c.server = last.server
		} else if c.server, err = local.New(source, cfg.Context); err != nil {
			return nil, fmt.Errorf("model %q: %w", name, err)
		}
		cfg, name = servedBy(c.server, cfg)
	}
	c.client, err = openModel(cfg, name)
	return c, err
}

func (c *connection) close() {
	if c != nil && c.server != nil {
		c.server.Stop()
	}
}

func openModel(cfg config.Config, name string) (*model.Client, error) {
	return model.Open(name, model.Options{Providers: cfg.Providers, Effort: cfg.Effort, Window: cfg.Context,
		IdleTimeout: seconds(cfg.IdleTimeout), Getenv: cfg.Getenv})
}

// UseModel takes the model, the effort and the keys from cfg. The conversation goes on as it is.
func (a *App) UseModel(cfg config.Config) (err error) {
	last, next := a.model, (*connection)(nil)
	if cfg.Model != "" {
		if next, err = connect(cfg, cfg.Model, last); err != nil {
			return err
		}
	}
	if last != nil && (next == nil || next.server != last.server) {
		last.close()
	}
	if next != nil && next.server != nil {
		_ = next.server.Start() // a head start: the first wait tries again, and reports
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	cfg.Check = a.cfg.Check
	a.cfg, a.model = cfg, next
	return nil
}

// Model returns the model's name, or "" if none has been chosen.
func (a *App) Model() string { return a.Config().Model }

// Efforts returns the levels of reasoning effort that the model takes, as far as they are known.
func (a *App) Efforts() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.model == nil {
		return nil
	}
	return a.model.client.Efforts()
}

// keyVariables names every variable that holds the model's key.
func (a *App) keyVariables() (names []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.model == nil || a.model.client.KeyEnv() == "" {
		return nil
	}
	const shortestKey = 8 // a placeholder such as "none" may be any variable's value
	names = []string{a.model.client.KeyEnv()}
	key := a.cfg.Getenv(names[0])
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == key && len(key) >= shortestKey {
			names = append(names, name)
		}
	}
	return names
}

// readiness brings in what arrives in the background: the model and its window, MCP tools, and notices.
// It waits only once the prompt is stored, so giving up on a long download does not lose that.
func (a *App) readiness(o *outcome) agent.Middleware {
	return agent.Middleware{
		BeforeModel: func(ctx context.Context, run *agent.Run) error {
			if err := a.awaitModel(ctx, run.Emit); err != nil {
				return err
			}
			a.admitServers(ctx, o.agent.Tools())
			return a.emitNotices(ctx, run)
		},
		WrapModel: a.explainCrash,
		// Some servers can tell the window only once the model is loaded.
		AfterModel: func(ctx context.Context, _ *agent.Run, _ agent.Message) error { a.discover(ctx, 2); return nil },
		AfterAgent: a.emitNotices,
	}
}

// admitServers registers the tools of the MCP servers that are ready, and reports the others.
func (a *App) admitServers(ctx context.Context, tools *agent.Registry) {
	wait, cancel := context.WithDeadline(ctx, a.started.Add(serverWait))
	defer cancel()
	a.servers.Wait(wait)
	for _, tool := range a.servers.Tools() {
		_ = tools.Register(tool) // it fails only for one that is there already
	}
	for _, server := range a.servers.Status() {
		if server.Error != "" {
			a.notice(fmt.Sprintf("MCP server %s: %s", server.Name, server.Error))
		} else if server.State == mcp.Starting {
			a.notice(fmt.Sprintf("MCP server %s has not answered yet. Its tools will join when it does.", server.Name))
		}
	}
}

func (a *App) emitNotices(_ context.Context, run *agent.Run) error {
	for _, notice := range a.TakeNotices() {
		run.Emit(agent.NoticeEvent{Text: notice})
	}
	return nil
}

// discover asks about the model for the nth time, unless that has been done.
func (a *App) discover(ctx context.Context, nth int) {
	c := a.model
	if c.asked >= nth {
		return
	}
	c.asked = nth
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		for _, warning := range c.client.Discover(context.WithoutCancel(ctx)) {
			a.notice(warning)
		}
	}()
	select {
	case <-answered:
	case <-ctx.Done():
	case <-time.After(discoveryWait):
	}
}
