// Package files resolves, walks, decodes and safely writes the files of a project.
package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxLinks = 40
	maxPath  = 4096
)

// Project is the folders that count as inside. Its paths are resolved.
type Project struct {
	Root string
	Dirs []string
	// Spill is not inside, but holds output that the model may read.
	Spill string
	// Private folders hold cairn's own settings and keys, wherever they are.
	Private []string
	// Original is set if Root is a copy, to the folder that it is a copy of.
	Original string
	// Locate, in a copy, returns where this process finds what commands have at an absolute path.
	Locate func(path string) string
}

// Abs is [Abs] from the root, for a path as the project's commands know it.
func (p Project) Abs(path string) string {
	path = Abs(p.Root, path)
	if p.Locate == nil || UnderAny(p.Dirs, path) && !Under(p.Original, path) {
		return path
	}
	return p.Locate(path)
}

// Contains reports whether a resolved path is inside.
func (p Project) Contains(path string) bool {
	return Under(p.Root, path) || UnderAny(p.Dirs, path)
}

// Name returns a resolved path as it is shown: relative if it is under the root.
func (p Project) Name(path string) string {
	if path == p.Root {
		return "."
	}
	if Under(p.Root, path) {
		return strings.TrimPrefix(path[len(p.Root):], "/")
	}
	return path
}

// Under reports whether path is dir or lies below it. Both must be clean.
func Under(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// UnderAny reports whether path is [Under] one of dirs.
func UnderAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Under(dir, path) })
}

// Abs makes path absolute from dir or, after a tilde, from the home folder. It does not clean
// the result, because ".." after a link is not a matter of spelling.
func Abs(dir, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// Resolve returns the file that an absolute path leads to. Unlike [filepath.EvalSymlinks] it
// takes paths that do not exist yet, and follows links that dangle.
func Resolve(path string) (string, error) {
	if len(path) > maxPath || strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("%.80q is not a usable path", path)
	}
	resolved, links := "/", 0
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" || name == "." {
			continue
		}
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", fmt.Errorf("%s leads into a loop of links", path)
		}
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, nil
}

// SplitGlob moves the folders that a pattern spells out over to dir, since a search starts there.
func SplitGlob(dir, pattern string) (start, rest string) {
	base, rest := doublestar.SplitPattern(pattern)
	if dir == "" || filepath.IsAbs(base) {
		return base, rest
	}
	return dir + "/" + base, rest
}

// CheckGlob refuses a pattern that is malformed, or whose matching could take very long.
func CheckGlob(pattern string) error {
	const maxBraces = 8
	if len(pattern) > maxPath || strings.Count(pattern, "{") > maxBraces || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%.80q is not a valid glob: brackets and braces must close, with %d pairs of braces at most", pattern, maxBraces)
	}
	return nil
}
