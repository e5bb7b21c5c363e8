package workspace

import (
	"context"
	"strings"

	"github.com/cairn/cairn/tools/program"
)

// Branch returns the project's git branch, the short name of its commit if it is on none, or "".
func (w *Workspace) Branch(ctx context.Context) string {
	for _, question := range [][]string{{"symbolic-ref", "--short", "HEAD"}, {"rev-parse", "--short", "HEAD"}} {
		git := program.Command(ctx, "git", question...)
		git.Dir = w.Root()
		if name, err := git.Output(); err == nil {
			return strings.TrimSpace(string(name))
		}
	}
	return ""
}
