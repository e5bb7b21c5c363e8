package permit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
		case entry.IsDir(), read.Reach == shell.Visible && strings.HasPrefix(entry.Name(), "."), read.Only != nil && !slices.ContainsFunc(read.Only, fits):
			return false
		case entry.Type()&fs.ModeSymlink != 0:
			target, err := files.Resolve(path)
			return read.Follows && (err != nil || found(target))
		}
		return found(path)
	}
	// Git's ignore files count only in a repository, and ripgrep's own can overrule them.
	everything := read.Reach == shell.Everything || files.Repository(read.Path) == ""
	if !everything {
		for path, entry := range p.project.Walk(ctx, read.Path) {
			if everything = read.Reach != shell.History && (entry.Name() == ".ignore" || entry.Name() == ".rgignore"); everything {
				read.Reach = shell.Everything
			}
			if everything || visit(path, entry) {
				break
			}
		}
	}
	if everything {
		_ = filepath.WalkDir(read.Path, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil: // what cannot be listed here cannot be read by the command either
			case entry.IsDir() && read.Reach != shell.Everything && path != read.Path && entry.Name()[0] == '.':
				return filepath.SkipDir
			case visit(path, entry):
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
