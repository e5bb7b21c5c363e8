package workspace

import (
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/guide"
)

// MissingTools names what a subagent's file lists, and the subagent does not get.
func (w *Workspace) MissingTools(a guide.Agent) (missing guide.Unused) {
	tools := append(w.Kit.Tools(), w.servers.Tools()...)
	if m := w.model.Load(); m != nil && m.Search() != nil {
		tools = append(tools, agent.Tool{Name: "web_search"})
	}
	for _, rule := range a.Tools {
		_, whole := permit.ToolOf(rule)
		if !slices.ContainsFunc(tools, func(tool agent.Tool) bool { return permit.Names(rule, tool.Name) }) || !whole && permit.CheckRule(rule) != nil {
			missing = append(missing, "tool "+rule)
		}
	}
	return missing
}
