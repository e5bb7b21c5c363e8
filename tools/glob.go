package tools

import (
	"cmp"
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
	Limit   int    `json:"limit,omitempty" jsonschema:"-"`
}

func (k *Kit) globTool() agent.Tool {
	tool := parallel(agent.NewTool("glob", "Find files by name. Skips what grep skips.", k.glob))
	tool.Spellings = k.globSpellings()
	return declare(tool, func(args globArgs) agent.Effects {
		start, _ := files.SplitGlob(args.Path, args.Pattern)
		return agent.Effects{Action: agent.Reads, Path: start}
	})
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
	if _, err := os.Stat(k.project.Abs(args.Path)); err != nil {
		return result, k.explain(ctx, k.project.Abs(args.Path), err)
	}
	most := min(cmp.Or(max(args.Limit, 0), maxGlobbed), maxGlobbed)
	var out strings.Builder
	found, shown, binaries, room := 0, 0, 0, k.limit()-noteRoom
	for path, unwanted := range k.globbed(ctx, dir, pattern) {
		if unwanted {
			binaries++
			continue
		}
		name := k.project.Name(path)
		found++
		if shown == found-1 && shown < most && out.Len()+len(name) < room {
			shown++
			out.WriteString(name + "\n")
		}
	}
	total := count(found, "file", "files")
	switch {
	case found == 0 && binaries > 0:
	case found == 0 && !strings.Contains(pattern, "**"):
		out.WriteString("No files match. Start the pattern with **/ to look at any depth.")
	case found == 0:
		out.WriteString("No files match.")
	case shown < found:
		fmt.Fprintf(&out, "[%s, of which %d are shown. Narrow the pattern]\n", total, shown)
	}
	if binaries > 0 {
		fmt.Fprintf(&out, "[%s left out. A pattern that ends in an extension lists them]", count(binaries, "binary file is", "binary files are"))
	}
	result.Output, result.Title = strings.TrimSuffix(out.String(), "\n"), args.Pattern+" ("+total+")"
	result.Metadata = map[string]any{"path": k.project.Name(dir), "count": found}
	return result, ctx.Err()
}

// globbed yields the files that match, and whether each is a binary that was not asked for by name or extension.
func (k *Kit) globbed(ctx context.Context, start, pattern string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		if info, err := os.Stat(start); err == nil && !info.IsDir() {
			if doublestar.MatchUnvalidated(pattern, info.Name()) {
				yield(start, false)
			}
			return
		}
		name := pattern[strings.LastIndexByte(pattern, '/')+1:]
		stem, _, _ := strings.Cut(name, ".")
		named := !strings.ContainsAny(name[strings.LastIndexByte(name, '.')+1:], "*?") || stem != "" && !strings.ContainsAny(stem, "*?")
		for path, entry := range k.visible(ctx, start) {
			if doublestar.MatchUnvalidated(pattern, below(start, path)) && !yield(path, !named && entry.Type().IsRegular() && isBinary(path)) {
				return
			}
		}
	}
}

// isBinary judges a file as grep does. One that cannot be read is not.
func isBinary(path string) bool {
	start := startOf(path)
	encoding, _ := files.EncodingOf(path, start, files.Said{})
	return encoding.Mark == "" && files.IsBinary(start)
}

// Files lists the project's files as glob would, binaries included, relative to its root: 500,000 at most.
func (k *Kit) Files(ctx context.Context) []string {
	var names []string
	for path := range k.visible(ctx, k.project.Root) {
		names = append(names, k.project.Name(path))
		if len(names) == maxListed {
			break
		}
	}
	return names
}

// visible walks dir, leaving out secrets and what the user's rules hide.
func (k *Kit) visible(ctx context.Context, dir string) iter.Seq2[string, fs.DirEntry] {
	return func(yield func(string, fs.DirEntry) bool) {
		// A folder of secrets is searched only by naming it, which the gate has judged.
		permitted, named := grant.From(ctx), dir != k.project.Root && files.Project{}.IsSecret(dir)
		for path, entry := range k.project.Walk(ctx, dir) {
			if (named || !k.project.IsSecret(path)) && !permitted.Hides(path) && !yield(path, entry) {
				return
			}
		}
	}
}

// below returns the part of path that is under dir.
func below(dir, path string) string { return strings.TrimPrefix(path[len(dir):], "/") }
