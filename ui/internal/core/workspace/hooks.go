package workspace

import (
	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/hook"
	"github.com/cairn/cairn/ui/internal/config"
)

func (w *Workspace) commandHooks() (agent.Middleware, error) {
	var hooks []hook.Hook
	for _, h := range w.cfg.Hooks {
		hooks = append(hooks, hook.Hook{Event: h.Event, Match: h.Match, Run: hook.Command(w.Root(), h.Command, config.Seconds(h.Timeout), w.keyVariables)})
	}
	return hook.Middleware(hooks...)
}
