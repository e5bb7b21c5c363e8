package tools

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
)

const (
	maxGlobbed = 500
	maxListed  = 500_000
)

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"e.g. **/*.go"`
	Path    string `json:"path,omitempty"`
}

func (k *Kit) globTool() agent.Tool {
	return parallel(agent.NewTool("glob", "Find files by name. Skips what grep skips.", k.glob))
}

func (k *Kit) glob(ctx context.Context, args globArgs) (agent.Result, error) {
	result := agent.Result{Title: args.Pattern}
	if err := files.CheckGlob(args.Pattern); err != nil {
		return result, err
	}
	start, pattern := files.SplitGlob(args.Path, args.Pattern)
	dir, err := k.resolve(ctx, start)
	if err != nil {
		return result, err
	}
	if _, err := os.Stat(files.Abs(k.project.Root, args.Path)); err != nil {
		return result, k.explain(args.Path, err)
	}
	var out strings.Builder
	found, shown, room := 0, 0, k.limit()-noteRoom
	for path := range k.visible(ctx, dir) {
		if !doublestar.MatchUnvalidated(pattern, below(dir, path)) {
			continue
		}
		name := k.project.Name(path)
		if found++; shown == found-1 && shown < maxGlobbed && out.Len()+len(name) < room {
			shown++
			out.WriteString(name + "\n")
		}
	}
	total := count(found, "file", "files")
	switch {
	case found == 0 && !strings.Contains(pattern, "**"):
		out.WriteString("No files match. Start the pattern with **/ to look at any depth.")
	case found == 0:
		out.WriteString("No files match.")
	case shown < found:
		fmt.Fprintf(&out, "[%s, of which %d are shown. Narrow the pattern]", total, shown)
	}
	result.Output, result.Title = strings.TrimSuffix(out.String(), "\n"), args.Pattern+" ("+total+")"
	result.Metadata = map[string]any{"path": k.project.Name(dir), "count": found}
	return result, ctx.Err()
}

// Files lists the project's files as glob would, relative to its root: 500,000 at most.
func (k *Kit) Files(ctx context.Context) []string {
	var names []string
	for path := range k.visible(ctx, k.project.Root) {
		if names = append(names, k.project.Name(path)); len(names) == maxListed {
			break
		}
	}
	return names
}

// visible walks dir, leaving out secrets and what the user's rules hide.
func (k *Kit) visible(ctx context.Context, dir string) iter.Seq2[string, fs.DirEntry] {
	return func(yield func(string, fs.DirEntry) bool) {
		permitted := grant.From(ctx)
		for path, entry := range k.project.Walk(ctx, dir) {
			if !k.project.IsSecret(path) && !permitted.Hides(path) && !yield(path, entry) {
				return
			}
		}
	}
}

// below returns the part of path that is under dir.
func below(dir, path string) string { return strings.TrimPrefix(path[len(dir):], "/") }
