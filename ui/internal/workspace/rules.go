package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/cairn/cairn/agent"
)

// NestedRules gives the model the rules for a folder or a kind of file, when a call first touches one.
func (w *Workspace) NestedRules(notify func(error)) agent.Middleware {
	var telling sync.Mutex
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		result := next(ctx, call)
		path, _ := result.Metadata["path"].(string)
		if !filepath.IsLocal(path) || path == "." {
			return result
		}
		all, problems := w.Guide.RulesFor(path)
		telling.Lock()
		defer telling.Unlock()
		for _, rules := range all {
			if key := "rules:" + rules.Path; !run.Load(key, new(bool)) {
				problems = append(problems, errors.Join(run.Tell("rules", rules.String()), run.Save(key, true)))
			}
		}
		for _, err := range problems {
			if err != nil {
				notify(err)
			}
		}
		return result
	}}
}
