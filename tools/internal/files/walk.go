package files

import (
	"context"
	"io/fs"
	"iter"
	"os"
)

// unsearched are the names that a search passes over even where no rule says so.
const unsearched = Caches + " " + Dependencies + " .hg .svn .jj .cache"

// Walk yields the files and links below a resolved folder, sorted by name within each folder.
// It follows no link, and skips what git ignores and, unless git tracks them, caches and dependencies.
func (p Project) Walk(ctx context.Context, start string) iter.Seq2[string, fs.DirEntry] {
	return NewIgnore(p.Root, start, IgnoreOptions{Personal: true, Names: unsearched}).Walk(ctx, nil)
}

// Walk yields the files and links below the folder that are not ignored. skip, which may be nil,
// leaves out more: it gets each entry and its path, after the Ignore of the folder that holds it.
func (g *Ignore) Walk(ctx context.Context, skip func(*Ignore, string, fs.DirEntry) bool) iter.Seq2[string, fs.DirEntry] {
	return func(yield func(string, fs.DirEntry) bool) { g.walk(ctx, skip, yield) }
}

func (g *Ignore) walk(ctx context.Context, skip func(*Ignore, string, fs.DirEntry) bool, yield func(string, fs.DirEntry) bool) bool {
	entries, _ := os.ReadDir(g.dir) // a folder that cannot be read has nothing to find
	for _, entry := range entries {
		switch name := entry.Name(); {
		case g.Ignores(name, entry.IsDir()), skip != nil && skip(g, g.path(name), entry):
		case entry.IsDir():
			if !g.Enter(name).walk(ctx, skip, yield) {
				return false
			}
		case !yield(g.path(name), entry):
			return false
		}
	}
	return ctx.Err() == nil
}
