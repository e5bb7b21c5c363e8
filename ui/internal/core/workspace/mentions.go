package workspace

import (
	"context"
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

// Mentions reads the files that a prompt names with @, under the same approvals as the model's reads.
func (w *Workspace) Mentions() agent.Middleware {
	return agent.Middleware{OnPrompt: func(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
		for _, path := range w.mentioned(prompt.Text) {
			result := run.Call(ctx, "read", map[string]string{"path": path})
			prompt.Images = append(prompt.Images, result.Images...)
			if len(result.Images) > 0 {
				continue
			}
			if err := run.Tell("attachment", "@"+path+"\n"+result.Output); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (w *Workspace) mentioned(prompt string) (paths []string) {
	if !strings.Contains(prompt, "@") {
		return nil
	}
	cfg := w.cfg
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
