package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
)

// NestedRules gives the model a folder's AGENTS.md when a call first touches that folder.
func (w *Workspace) NestedRules(notice func(string)) agent.Middleware {
	var telling sync.Mutex
	project := w.cfg.Project
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		result := next(ctx, call)
		path, _ := result.Metadata["path"].(string)
		if !filepath.IsLocal(path) || path == "." {
			return result
		}
		telling.Lock()
		defer telling.Unlock()
		dir := ""
		for name := range strings.SplitSeq(path, "/") {
			dir = filepath.Join(dir, name)
			if info, err := os.Stat(filepath.Join(project, dir)); err != nil || !info.IsDir() || run.Load("rules:"+dir, new(bool)) {
				continue
			}
			rules, err := w.Guide.RulesIn(filepath.Join(project, dir))
			if err == nil && rules.Text != "" {
				err = errors.Join(run.Tell("rules", rules.String()), run.Save("rules:"+dir, true))
			}
			if err != nil {
				notice(err.Error())
			}
		}
		return result
	}}
}
