package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/search"
)

const (
	maxMatches = 200
	// maxNamed bounds, in bytes, the names of the files that could not be searched in full.
	maxNamed = 150
)

type grepArgs struct {
	Pattern string `json:"pattern" jsonschema:"RE2 regex; (?i) ignores case"`
	Path    string `json:"path,omitempty"`
	Include string `json:"include,omitempty" jsonschema:"e.g. *.{ts,tsx}"`
	Context int    `json:"context,omitempty" jsonschema:"Lines to show around each match"`

	// Models know these from other agents, so offering them would only cost tokens.
	IgnoreCase bool   `json:"ignoreCase,omitempty" jsonschema:"-"`
	Literal    bool   `json:"literal,omitempty" jsonschema:"-"`
	Before     int    `json:"before,omitempty" jsonschema:"-"`
	After      int    `json:"after,omitempty" jsonschema:"-"`
	Limit      int    `json:"limit,omitempty" jsonschema:"-"`
	OutputMode string `json:"outputMode,omitempty" jsonschema:"-"`
	// A result names this when it is needed.
	Encoding string `json:"encoding,omitempty" jsonschema:"-"`
}

func (k *Kit) grepTool() agent.Tool {
	tool := parallel(agent.NewTool("grep", "Search file contents by line. Skips git-ignored files and secrets unless path names them.", k.grep))
	tool.Spellings = k.grepSpellings()
	return declare(tool, func(args grepArgs) agent.Effects {
		return agent.Effects{Action: agent.Reads, Path: args.Path}
	})
}

func (args grepArgs) expression() string {
	expression := args.Pattern
	if args.Literal {
		expression = regexp.QuoteMeta(expression)
	}
	if args.IgnoreCase {
		expression = "(?i)" + expression
	}
	return expression
}

func (k *Kit) grep(ctx context.Context, args grepArgs) (agent.Result, error) {
	result := agent.Result{Title: args.Pattern}
	if !slices.Contains([]string{"", "content", "files_with_matches", "count"}, args.OutputMode) {
		return result, fmt.Errorf("output_mode is %.40q, but must be content, files_with_matches or count", args.OutputMode)
	}
	pattern, err := search.Compile(args.expression())
	if err != nil {
		return result, fmt.Errorf("%w. The syntax is RE2, with no lookaround; put a backslash before a literal ( [ { or *", err)
	}
	if _, err := files.Named(cmp.Or(args.Encoding, "utf-8")); err != nil {
		return result, err
	}
	start, err := k.resolve(ctx, args.Path)
	if err != nil {
		return result, err
	}
	paths, err := k.searched(ctx, start, args.Include)
	if err != nil {
		return result, err
	}
	list := matchList{args: args, room: k.limit() - noteRoom, most: min(cmp.Or(max(args.Limit, 0), maxMatches), maxMatches)}
	said := func(path string) files.Said {
		if path == start {
			return k.said(ctx, path, args.Encoding)
		}
		said := k.said(ctx, path, "")
		said.Default = args.Encoding // a folder may hold files of several encodings
		return said
	}
	pattern.Search(ctx, paths, said, maxMatches, func(file search.File) {
		if file.Err != nil && file.Path == start {
			err = fmt.Errorf("%s cannot be searched: %w", k.project.Name(start), file.Err)
		}
		list.add(k.project.Name(file.Path), file)
	})
	if err != nil {
		return result, err
	}
	total := count(list.matches, "match", "matches")
	switch {
	case list.matches == 0 && args.Include != "" && isDir(start) && none(paths):
		list.out.WriteString("No matches: no file fits include, which is one glob, such as *.{ts,tsx}.")
	case list.matches == 0:
		list.out.WriteString("No matches.")
	case list.shown < list.matches:
		fmt.Fprintf(&list.out, "%s in %s, of which %d are shown. Narrow the search.", total, count(list.files, "file", "files"), list.shown)
	default:
		fmt.Fprintf(&list.out, "%s in %s.", total, count(list.files, "file", "files"))
	}
	if list.notUTF8 > 0 {
		fmt.Fprintf(&list.out, " Only ASCII could match in %s not UTF-8, such as %s. Search again with encoding, such as gbk.",
			count(list.notUTF8, "file that is", "files that are"), clip.Head(list.notUTF8Names, maxNamed))
	}
	result.Output = list.out.String()
	result.Title = args.Pattern + " (" + total + ")"
	result.Metadata = map[string]any{"path": k.project.Name(start), "count": list.matches}
	return result, ctx.Err()
}

// matchList is grep's output as it grows.
type matchList struct {
	args grepArgs
	out  strings.Builder
	// room is the bytes, and most the entries, that may still be shown.
	room, most                     int
	matches, shown, files, notUTF8 int
	notUTF8Names                   string
}

func (l *matchList) add(name string, file search.File) {
	if file.NotUTF8 {
		l.notUTF8++
		if l.notUTF8 == 1 {
			l.notUTF8Names = name
		} else if more := l.notUTF8Names + ", " + name; len(more) <= maxNamed {
			l.notUTF8Names = more
		}
	}
	if file.Count == 0 {
		return
	}
	l.matches += file.Count
	l.files++
	if l.args.OutputMode == "files_with_matches" || l.args.OutputMode == "count" {
		l.show(fmt.Sprintf("%s: %d\n", name, file.Count), file.Count)
		return
	}
	before, after := max(l.args.Before, l.args.Context, 0), max(l.args.After, l.args.Context, 0)
	var lines []string
	if before+after > 0 && l.most > 0 {
		data, _ := files.ReadAll(file.Path) // without it the matches stand alone
		data, _ = io.ReadAll(file.Encoding.Reader(bytes.NewReader(bytes.TrimPrefix(data, []byte(file.Encoding.Mark)))))
		lines = strings.Split(strings.TrimSuffix(files.Plain(string(data)), "\n"), "\n")
	}
	last := 0
	nearby := func(from, to int) (text string) {
		for number := max(from, last+1); number <= min(to, len(lines)) && len(text) <= l.room; number++ {
			text += fmt.Sprintf("%s-%d- %s\n", name, number, clip.Valid(clip.Head(lines[number-1], 300)))
			last = number
		}
		return text
	}
	for i, line := range file.Lines {
		end := line.Number + min(after, len(lines))
		if i+1 < len(file.Lines) {
			end = min(end, file.Lines[i+1].Number-1)
		}
		entry := nearby(line.Number-before, line.Number-1)
		entry += fmt.Sprintf("%s:%d: %s\n", name, line.Number, line.Text)
		last = line.Number
		l.show(entry+nearby(line.Number+1, end), 1)
	}
}

func (l *matchList) show(entry string, matches int) {
	l.room -= len(entry)
	if l.most > 0 && l.room >= 0 {
		l.most--
		l.shown += matches
		l.out.WriteString(entry)
	}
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
			return nil, k.explain(ctx, start, err)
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
