package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
)

// Target is a file or a folder that a command is known to remove or overwrite.
type Target struct {
	// Path is absolute, or [Unknown].
	Path string
	// Names, if there are any, are patterns of which a file below Path must fit one.
	Names []string
}

// Targets returns what c removes or overwrites, if it is one of the usual programs for that.
func (c Command) Targets() (targets []Target) {
	program, args := filepath.Base(c.Words[0]), c.Words[1:]
	operands := operandsOf(args)
	var paths, names []string
	switch {
	case among(" rm rimraf unlink ", program):
		for _, operand := range operands {
			targets = append(targets, Target{Path: c.nameAt(operand)})
		}
	case among(" shred truncate ", program), program == "tee" && !hasOption(args, "a", "append"):
		paths = operands
	case among(" sed perl ", program) && hasOption(args, "i", "in-place") && len(operands) > 0:
		paths = operands[1:]
	case among(" cp mv install rsync ln ", program) && len(operands) > 1 && !hasOption(args, "n", "no-clobber"):
		paths = c.destinations(operands, program == "rsync" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--del") }))
	case program == "dd":
		for _, arg := range args {
			if path, isOutput := strings.CutPrefix(arg, "of="); isOutput {
				paths = append(paths, path)
			}
		}
	case program == "find" && (slices.Contains(args, "-delete") || slices.Contains(args, "rm")):
		paths, names = findStarts(args)
	}
	if program == "mv" && len(operands) > 1 { // a rewind moves any other file back, or keeps it
		paths = append(paths, slices.DeleteFunc(slices.Clone(operands[:len(operands)-1]), func(path string) bool { return filepath.Base(path) != ".git" })...)
	}
	for _, path := range paths {
		targets = append(targets, Target{c.resolve(path), names})
	}
	return targets
}

func (c Command) resolve(path string) string {
	resolved, err := files.Resolve(join(c.Dir, path))
	if err != nil || strings.Contains(path, Unknown) {
		return Unknown
	}
	return resolved
}

// nameAt is resolve for a program that does not follow a link at the end of a path.
func (c Command) nameAt(path string) string {
	dir, name := filepath.Split(path)
	if resolved := c.resolve(dir); resolved != Unknown && !strings.Contains(name, Unknown) {
		return filepath.Join(resolved, name)
	}
	return Unknown
}

// destinations returns where a copy or a move puts its files. A mirror also removes the rest there.
func (c Command) destinations(operands []string, mirrors bool) (paths []string) {
	sources, last := operands[:len(operands)-1], operands[len(operands)-1]
	if info, err := os.Stat(join(c.Dir, last)); err != nil || !info.IsDir() || mirrors {
		return []string{last}
	}
	for _, source := range sources {
		paths = append(paths, last+"/"+filepath.Base(source))
	}
	return paths
}

func findStarts(args []string) (starts, names []string) {
	expression := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if starts = args[:max(expression, 0)]; len(starts) == 0 {
		starts = []string{"."}
	}
	for i, arg := range args[:len(args)-1] {
		if among(" -name -iname -path ", arg) && (i == 0 || !among(" ! -not ", args[i-1])) {
			names = append(names, filepath.Base(strings.TrimSuffix(args[i+1], "/*")))
		}
	}
	if slices.Contains(args, "-empty") {
		return nil, nil
	}
	return starts, names
}

func operandsOf(args []string) (operands []string) {
	for i, arg := range args {
		if arg == "--" {
			return append(operands, args[i+1:]...)
		} else if !strings.HasPrefix(arg, "-") {
			operands = append(operands, arg)
		}
	}
	return operands
}

// hasOption reports whether args hold one of some letters as an option, alone or among others, or one of some long options.
func hasOption(args []string, letters string, long ...string) bool {
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return false
		case strings.HasPrefix(arg, "--"):
			if slices.Contains(long, name[2:]) {
				return true
			}
		case strings.HasPrefix(arg, "-"):
			if group, _, _ := strings.Cut(name, "."); strings.ContainsAny(group, letters) {
				return true
			}
		}
	}
	return false
}
