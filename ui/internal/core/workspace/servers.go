package workspace

import (
	"context"
	"fmt"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/mcp"
)

// serverWait, counted from the start, is how long a first request waits for MCP servers' tools.
const serverWait = 4 * time.Second

// Servers returns the state of each MCP server.
func (w *Workspace) Servers() []mcp.Status { return w.servers.Status() }

// AdmitServers registers the tools of the MCP servers that are ready, and tells of the others.
func (w *Workspace) AdmitServers(ctx context.Context, tools *agent.Registry, wanted func(tool string) bool, notice func(string)) {
	wait, cancel := context.WithDeadline(ctx, w.opened.Add(serverWait))
	defer cancel()
	w.servers.Wait(wait)
	for _, tool := range w.servers.Tools() {
		if wanted(tool.Name) {
			_ = tools.Register(tool) // it fails only for one that is there already
		}
	}
	for _, server := range w.servers.Status() {
		if server.Error != "" {
			notice(fmt.Sprintf("MCP server %s: %s", server.Name, server.Error))
		} else if server.State == mcp.Starting {
			notice(fmt.Sprintf("MCP server %s has not answered yet. Its tools will join when it does.", server.Name))
		}
	}
}
