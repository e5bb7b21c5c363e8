package workspace

import (
	"context"

	"github.com/cairn/cairn/tools/git"
)

// Branch returns the project's git branch, the short name of its commit if it is on none, or "".
func (w *Workspace) Branch(ctx context.Context) string { return git.AsUser(w.Root()).Branch(ctx) }
