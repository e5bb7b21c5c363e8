package tools

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/search"
)

const maxMatches = 200

type grepArgs struct {
	Pattern string `json:"pattern" jsonschema:"RE2 regex; (?i) ignores case"`
	Path    string `json:"path,omitempty"`
	Include string `json:"include,omitempty" jsonschema:"e.g. *.{ts,tsx}"`
}

func (k *Kit) grepTool() agent.Tool {
	tool := parallel(agent.NewTool("grep", "Search file contents by line. Skips git-ignored files and secrets unless path names them.", k.grep))
	return declare(tool, func(args grepArgs) agent.Effects {
		return agent.Effects{Action: agent.Reads, Path: args.Path}
	})
}

func (k *Kit) grep(ctx context.Context, args grepArgs) (agent.Result, error) {
	result := agent.Result{Title: args.Pattern}
	pattern, err := search.Compile(args.Pattern)
	if err != nil {
		return result, fmt.Errorf("%w. The syntax is RE2, with no lookaround; put a backslash before a literal ( [ { or *", err)
	}
	start, err := k.resolve(ctx, args.Path)
	if err != nil {
		return result, err
	}
	paths, err := k.searched(ctx, start, args.Include)
	if err != nil {
		return result, err
	}
	var out strings.Builder
	var matches, matched, shown, notUTF8 int
	room := k.limit() - noteRoom
	pattern.Search(ctx, paths, maxMatches, func(file search.File) {
		if file.Err != nil && file.Path == start {
			err = fmt.Errorf("%s cannot be searched: %w", k.project.Name(start), file.Err)
		}
		if file.NotUTF8 {
			notUTF8++
		}
		matches, matched = matches+file.Count, matched+min(file.Count, 1)
		for _, line := range file.Lines {
			text := fmt.Sprintf("%s:%d: %s\n", k.project.Name(file.Path), line.Number, line.Text)
			if room -= len(text); shown < maxMatches && room >= 0 {
				shown++
				out.WriteString(text)
			}
		}
	})
	if err != nil {
		return result, err
	}
	total := count(matches, "match", "matches")
	switch {
	case matches == 0 && args.Include != "" && isDir(start) && none(paths):
		out.WriteString("No matches: no file fits include, which is one glob, such as *.{ts,tsx}.")
	case matches == 0:
		out.WriteString("No matches.")
	case shown < matches:
		fmt.Fprintf(&out, "%s in %s, of which %d are shown. Narrow the search.", total, count(matched, "file", "files"), shown)
	default:
		fmt.Fprintf(&out, "%s in %s.", total, count(matched, "file", "files"))
	}
	if notUTF8 > 0 {
		fmt.Fprintf(&out, " Only ASCII could match in %s not UTF-8; read takes an encoding.", count(notUTF8, "file that is", "files that are"))
	}
	result.Output, result.Title = out.String(), args.Pattern+" ("+total+")"
	result.Metadata = map[string]any{"path": k.project.Name(start), "count": matches}
	return result, ctx.Err()
}

func none(paths iter.Seq[string]) bool {
	for range paths {
		return false
	}
	return true
}

// searched returns start if it is a file, and else the files below it that fit include.
func (k *Kit) searched(ctx context.Context, start, include string) (iter.Seq[string], error) {
	if !isDir(start) {
		f, _, err := files.Open(start)
		if err != nil {
			return nil, k.explain(start, err)
		}
		return slices.Values([]string{start}), f.Close()
	}
	if err := files.CheckGlob(include); err != nil {
		return nil, err
	}
	glob := "**/" + strings.TrimPrefix(include, "./")
	return func(yield func(string) bool) {
		for path, entry := range k.visible(ctx, start) {
			included := include == "" || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(k.project.Name(path), "/"))
			if included && entry.Type().IsRegular() && !yield(path) {
				return
			}
		}
	}, nil
}
