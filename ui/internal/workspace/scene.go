package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/git"
)

const (
	// gitPatience is how long a first request waits to hear of uncommitted changes.
	gitPatience = 500 * time.Millisecond
	// listingBytes is the room for the names in the project's folder.
	listingBytes = 400
)

// GitState returns the branch and whether it has uncommitted changes, in words, or "" outside a repository.
func (w *Workspace) GitState(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	branch := w.Branch(ctx)
	// A repository's own settings can make git status start a program.
	if branch == "" || !w.Gate.OnlyReads(ctx, agent.Effects{Action: agent.Runs, Command: "git status"}) {
		return branch
	}
	changes, err := git.AsUser(w.Root()).With("GIT_OPTIONAL_LOCKS=0").Output(ctx, "status", "--porcelain", ".")
	switch {
	case err != nil:
		return branch
	case len(changes) == 0:
		return branch + ", clean"
	}
	return fmt.Sprintf("%s, with %d uncommitted", branch, strings.Count(changes, "\n"))
}

// Listing returns the first names in the project's folder, as the read tool would list them.
func (w *Workspace) Listing(ctx context.Context) string {
	result, err := callAside(ctx, w.Kit, w.Gate, func(ctx context.Context, run *agent.Run) agent.Result {
		call := agent.NewCall("read", map[string]string{"path": "."})
		call.Approved = true
		return run.Do(ctx, call)
	})
	if err != nil || result.Failed {
		return ""
	}
	names := slices.DeleteFunc(strings.Split(result.Output, "\n"), func(name string) bool { return name == ".git/" })
	size := 0
	for i, name := range names {
		size += len(name) + len(", ")
		if size > listingBytes {
			return strings.Join(append(names[:i], "and more"), ", ")
		}
	}
	return strings.Join(names, ", ")
}
