package files

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
)

// Walk yields the files and links below a resolved folder, sorted by name within each folder.
// It follows no link, and skips hidden folders, node_modules and what git ignores.
func (p Project) Walk(ctx context.Context, start string) iter.Seq2[string, fs.DirEntry] {
	return func(yield func(string, fs.DirEntry) bool) {
		walk(ctx, start, inheritedRules(p.Root, start), yield)
	}
}

func walk(ctx context.Context, dir string, rules ignoreRules, yield func(string, fs.DirEntry) bool) bool {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has nothing to find
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" }) {
		rules = rules.with(dir, dir+"/.gitignore")
	}
	for _, entry := range entries {
		name := entry.Name()
		path := strings.TrimSuffix(dir, "/") + "/" + name
		switch {
		case name == ".git", entry.IsDir() && (name[0] == '.' || name == "node_modules"), rules.match(path, entry.IsDir()):
		case entry.IsDir():
			if !walk(ctx, path, rules, yield) {
				return false
			}
		case !yield(path, entry):
			return false
		}
	}
	return ctx.Err() == nil
}
