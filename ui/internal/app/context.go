package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
)

const mostMentions = 20

// A mention ends at a space or at Chinese punctuation, unless it is quoted.
var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\W)@(?:"([^"\n]+)"|([^\s，。；：！？、）]+))`)
})

// mentions reads the files that a prompt names with @, under the same approvals as the model's reads.
func (a *App) mentions() agent.Middleware {
	return agent.Middleware{OnPrompt: func(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
		for _, path := range a.mentioned(prompt.Text) {
			result := run.Call(ctx, "read", map[string]string{"path": path})
			if prompt.Images = append(prompt.Images, result.Images...); len(result.Images) > 0 {
				continue
			}
			if err := run.Tell("attachment", "@"+path+"\n"+result.Output); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (a *App) mentioned(prompt string) (paths []string) {
	if !strings.Contains(prompt, "@") {
		return nil
	}
	cfg := a.Config()
	for _, match := range mention().FindAllStringSubmatch(prompt, 50*mostMentions) {
		for _, path := range []string{match[1] + match[2], strings.TrimRight(match[2], ".,;:!?)")} {
			onDisk := path
			if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
				onDisk = filepath.Join(cfg.Home, rest)
			} else if !filepath.IsAbs(path) {
				onDisk = filepath.Join(cfg.Project, path)
			}
			if _, err := os.Stat(onDisk); err == nil && strings.Trim(path, "./") != "" && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths[:min(len(paths), mostMentions)]
}

// nestedRules gives the model a folder's AGENTS.md when a call first touches that folder.
func (a *App) nestedRules() agent.Middleware {
	var telling sync.Mutex
	project := a.Config().Project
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
			rules, err := a.guide.RulesIn(filepath.Join(project, dir))
			if err == nil && rules.Text != "" {
				err = errors.Join(run.Tell("rules", rules.String()), run.Save("rules:"+dir, true))
			}
			if err != nil {
				a.notice(err.Error())
			}
		}
		return result
	}}
}
