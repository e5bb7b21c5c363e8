package workspace

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/tools/git"
)

// Branch returns the project's git branch, the short name of its commit if it is on none, or "".
func (w *Workspace) Branch(ctx context.Context) string { return git.AsUser(w.Root()).Branch(ctx) }

// Head is where the project's repository stands. Outside one it is zero.
type Head struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// Head returns that.
func (w *Workspace) Head(ctx context.Context) (head Head) {
	if head.Branch = w.Branch(ctx); head.Branch != "" {
		head.Commit, _ = git.AsUser(w.Root()).Resolve(ctx, "HEAD") // a new repository has none
	}
	return head
}

// CommitsSince returns a line for each of the branch's latest commits that commit lacks. commit may be empty.
func (w *Workspace) CommitsSince(ctx context.Context, commit string) string {
	span := "HEAD"
	if commit != "" {
		span = commit + "..HEAD"
	}
	lines, err := git.AsUser(w.Root()).Line(ctx, "rev-list", "--max-count=20", "--oneline", span, "--")
	if err != nil {
		return "(git cannot list them)"
	}
	return fmt.Sprintf("%.3000s", lines)
}
