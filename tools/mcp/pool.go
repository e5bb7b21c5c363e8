// Package mcp offers the tools, prompts and resources of Model Context Protocol servers to an agent.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/proc"
)

const (
	// connectTimeout leaves time for npx or uvx to download a server.
	connectTimeout = time.Minute
	closeTimeout   = 500 * time.Millisecond
)

// The states of a server.
const (
	Starting = "starting"
	Ready    = "ready"
	// Stopped is a server that was ready. Its tools stay, and the next call starts it again.
	Stopped = "stopped"
	Failed  = "failed"
)

// Status is how a server is doing.
type Status struct {
	Name  string
	State string
	// Error says why it failed or stopped, with the last that it wrote to stderr.
	Error string
	// Tools is how many tools it has.
	Tools int
}

// Pool is a set of servers. It is safe for concurrent use.
type Pool struct {
	dir     string
	env     []string
	timeout time.Duration
	keeper  proc.Keeper
	cancel  context.CancelFunc
	running sync.WaitGroup
	members []*member // sorted by name
}

// Start connects to servers in the background, giving each a minute. Commands run in dir, with
// the variables of env added. Close the pool when done.
func Start(servers map[string]Server, dir string, env []string) *Pool {
	return start(servers, dir, env, connectTimeout)
}

func start(servers map[string]Server, dir string, env []string, timeout time.Duration) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pool{dir: dir, env: env, timeout: timeout, cancel: cancel}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		m := newMember(p, name, servers[name])
		p.members = append(p.members, m)
		p.running.Go(func() { m.live(ctx) })
	}
	return p
}

func (p *Pool) member(name string) (*member, error) {
	if i := slices.IndexFunc(p.members, func(m *member) bool { return m.name == name }); i >= 0 {
		return p.members[i], nil
	}
	return nil, fmt.Errorf("there is no MCP server %q", name)
}

// Tools returns the servers' tools, in a stable order, named mcp__SERVER__TOOL.
func (p *Pool) Tools() (tools []agent.Tool) {
	for _, offer := range p.offers() {
		tools = append(tools, offer.tools...)
	}
	return tools
}

// offers returns what each server has now, with no two tools of one name.
func (p *Pool) offers() (offers []offer) {
	taken := map[string]bool{}
	for _, m := range p.members {
		o := m.now().offer
		o.tools = slices.Clone(o.tools)
		for i := range o.tools {
			name := &o.tools[i].Name
			for taken[*name] {
				*name = distinct(*name, *name+m.name)
			}
			taken[*name] = true
		}
		offers = append(offers, o)
	}
	return offers
}

// Wait returns once no server is starting, or when ctx ends.
func (p *Pool) Wait(ctx context.Context) {
	for _, m := range p.members {
		m.settle(ctx)
	}
}

// Retry gives the servers that have failed another try, in the background. A command that has
// failed three times running gets none.
func (p *Pool) Retry() {
	for _, m := range p.members {
		m.wakeIf(func(s state) bool { return s.State == Failed && (m.server.URL != "" || s.failures < maxTries) })
	}
}

// Status returns each server's status, sorted by name.
func (p *Pool) Status() []Status {
	statuses := make([]Status, len(p.members))
	for i, m := range p.members {
		statuses[i] = m.now().Status
	}
	return statuses
}

// Close disconnects, and ends the servers that the pool started, with all that they started.
func (p *Pool) Close() {
	p.cancel()
	within(closeTimeout, p.running.Wait)
	p.keeper.Close()
}

// within stops waiting for do after a time.
func within(patience time.Duration, do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		do()
	}()
	select {
	case <-done:
	case <-time.After(patience):
	}
}
