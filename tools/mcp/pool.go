// Package mcp offers the tools of Model Context Protocol servers as an agent's tools.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/proc"
)

const (
	// connectTimeout leaves time for npx or uvx to download a server.
	connectTimeout = time.Minute
	closeTimeout   = 500 * time.Millisecond
	maxTools       = 1000
)

// Server says how to reach a server: by Command, over stdio, or at URL, over streamable HTTP.
type Server struct {
	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Env     map[string]string `toml:"env"`
	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
	// Dir is where Command runs, if not in the pool's folder.
	Dir string `toml:"cwd"`
	// SSE says that URL speaks the older HTTP transport. Without it, that is tried second.
	SSE bool `toml:"sse"`
	// ClientID and ClientSecret are for an OAuth server that registers no clients by itself.
	// CallbackPort is the port on this machine that was registered with them.
	ClientID     string `toml:"client_id"`
	ClientSecret string `toml:"client_secret"`
	CallbackPort int    `toml:"callback_port"`
}

// The states of a server.
const (
	Starting = "starting"
	Ready    = "ready"
	Failed   = "failed"
)

// Status is how a server is doing.
type Status struct {
	Name  string
	State string
	// Error says why it failed, with the last that it wrote to stderr.
	Error string
	// Tools is how many tools it has.
	Tools int
}

// Pool is a set of servers. It is safe for concurrent use.
type Pool struct {
	dir     string
	hideEnv []string
	keeper  proc.Keeper
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	members []*member // sorted by name
}

// member is one server of a pool. The pool's lock guards its status and tools.
type member struct {
	status  Status
	tools   []agent.Tool
	settled chan struct{} // closed once it is no longer starting
}

// Start connects to servers in the background, giving each a minute. Commands run in dir, without
// the variables named in hideEnv. Close the pool when done.
func Start(servers map[string]Server, dir string, hideEnv []string) *Pool {
	return start(servers, dir, hideEnv, connectTimeout)
}

func start(servers map[string]Server, dir string, hideEnv []string, timeout time.Duration) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pool{dir: dir, hideEnv: hideEnv, cancel: cancel}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		m, server := &member{status: Status{Name: name, State: Starting}, settled: make(chan struct{})}, servers[name]
		p.members = append(p.members, m)
		p.running.Go(func() {
			err := p.serve(ctx, m, server, timeout)
			p.update(m, Status{Name: name, State: Failed, Error: err.Error()}, nil)
		})
	}
	return p
}

// serve is the whole life of a connection, and returns why it ended.
func (p *Pool) serve(ctx context.Context, m *member, server Server, timeout time.Duration) (err error) {
	link, err := p.open(server)
	if err != nil {
		return err
	}
	defer func() { err = link.close(err) }()
	connecting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client := sdk.NewClient(&sdk.Implementation{Name: "cairn", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	session, err := client.Connect(connecting, link.transport, nil)
	var tools []agent.Tool
	if err == nil {
		defer session.Close() //nolint:errcheck // it has ended either way
		tools, err = listTools(connecting, session, m.status.Name)
	}
	if errors.Is(connecting.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer within %v", timeout)
	} else if err != nil {
		return err
	}
	p.update(m, Status{Name: m.status.Name, State: Ready, Tools: len(tools)}, tools)
	defer context.AfterFunc(ctx, func() { _ = session.Close() })()
	return errors.Join(errors.New("it has stopped"), session.Wait())
}

func listTools(ctx context.Context, session *sdk.ClientSession, server string) ([]agent.Tool, error) {
	if offers := session.InitializeResult().Capabilities; offers != nil && offers.Tools == nil {
		return nil, nil
	}
	var tools []agent.Tool
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if tools = append(tools, newTool(session, server, tool)); len(tools) > maxTools {
			return nil, fmt.Errorf("it has more than %d tools", maxTools)
		}
	}
	slices.SortStableFunc(tools, func(a, b agent.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools, nil
}

func (p *Pool) update(m *member, status Status, tools []agent.Tool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.status.State == Starting {
		close(m.settled)
	}
	m.status, m.tools = status, tools
}

// Tools returns the tools of the servers that are ready, in a stable order, named mcp__SERVER__TOOL.
func (p *Pool) Tools() []agent.Tool {
	p.mu.Lock()
	defer p.mu.Unlock()
	var tools []agent.Tool
	taken := map[string]bool{}
	for _, m := range p.members {
		for _, tool := range m.tools {
			for taken[tool.Name] {
				tool.Name = distinct(tool.Name, tool.Name+m.status.Name)
			}
			taken[tool.Name] = true
			tools = append(tools, tool)
		}
	}
	return tools
}

// Wait returns once every server is ready or has failed, or when ctx ends.
func (p *Pool) Wait(ctx context.Context) {
	for _, m := range p.members {
		select {
		case <-m.settled:
		case <-ctx.Done():
		}
	}
}

// Status returns each server's status, sorted by name.
func (p *Pool) Status() []Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	statuses := make([]Status, len(p.members))
	for i, m := range p.members {
		statuses[i] = m.status
	}
	return statuses
}

// Close disconnects, and ends the servers that the pool started, with all that they started.
func (p *Pool) Close() {
	p.cancel()
	ended := make(chan struct{})
	go func() {
		p.running.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(closeTimeout):
	}
	p.keeper.Close()
}
