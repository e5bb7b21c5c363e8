package permit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/shell"
)

const maxReached = 200_000

// findBelow calls found for the path of a read and each file that it reaches, until found says so.
func (p policy) findBelow(ctx context.Context, read shell.Read, found func(path string) bool) error {
	if found(read.Path) || read.Reach <= shell.Content {
		return nil
	}
	if info, err := os.Stat(read.Path); err != nil || !info.IsDir() {
		return nil
	}
	seen := 0
	visit := func(path string, entry fs.DirEntry) (stop bool) {
		fits := func(glob string) bool {
			return files.CheckGlob(glob) != nil || doublestar.MatchUnvalidated(glob, entry.Name())
		}
		switch seen++; {
		case seen > maxReached || ctx.Err() != nil:
			return true
		case entry.IsDir(), read.Only != nil && !slices.ContainsFunc(read.Only, fits):
			return false
		case entry.Type()&fs.ModeSymlink != 0:
			target, err := files.Resolve(path)
			return read.Follows && (err != nil || found(target))
		}
		return found(path)
	}
	if read.Reach == shell.Everything || !walkUnignored(ctx, read, visit) {
		_ = filepath.WalkDir(read.Path, func(path string, entry fs.DirEntry, err error) error {
			// What cannot be listed here cannot be read by the command either.
			if err == nil && visit(path, entry) {
				return filepath.SkipAll
			}
			return nil
		})
	}
	if seen > maxReached {
		return errors.New("it would read more files than can be checked for secrets")
	}
	return ctx.Err()
}

// walkUnignored visits the files that a search which obeys ignore files would open. It reports
// false if it cannot tell which those are, since ripgrep's own ignore files can overrule git's.
func walkUnignored(ctx context.Context, read shell.Read, visit func(string, fs.DirEntry) (stop bool)) bool {
	overrules := func(dir string) bool {
		_, plain := os.Lstat(dir + "/.ignore")
		_, own := os.Lstat(dir + "/.rgignore")
		return read.Reach != shell.History && (plain == nil || own == nil)
	}
	for dir := read.Path; dir != "/"; dir = filepath.Dir(dir) {
		if overrules(dir) {
			return false
		}
	}
	known := true
	// Ripgrep passes over what is hidden, unless a rule with "!" names it.
	skip := func(ignore *files.Ignore, path string, entry fs.DirEntry) bool {
		if read.Reach == shell.Visible && entry.Name()[0] == '.' && !ignore.Includes(entry.Name(), entry.IsDir()) {
			return true
		}
		known = known && (!entry.IsDir() || !overrules(path))
		return false
	}
	ignore := files.NewIgnore("", read.Path, files.IgnoreOptions{Personal: true, RepositoriesOnly: true})
	for path, entry := range ignore.Walk(ctx, skip) {
		if visit(path, entry) {
			return true
		}
	}
	return known
}
