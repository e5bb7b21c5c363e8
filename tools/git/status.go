package git

import (
	"context"
	"path"
)

// Status has the two letters of git status for each path that it lists, ignored ones included. A folder's ends in a slash.
type Status map[string]string

// Status compares the working tree, the index and HEAD.
func (r Runner) Status(ctx context.Context) (Status, error) {
	out, err := r.Output(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching", "--ignore-submodules=dirty")
	status := Status{}
	for _, line := range Fields(out) {
		status[line[len("XY "):]] = line[:len("XY")]
	}
	return status, err
}

// of returns the letters of a path, or of the folder that it lies in.
func (s Status) of(file string) string {
	if letters, listed := s[file]; listed {
		return letters
	}
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if letters, listed := s[file+"/"]; listed {
			return letters
		}
	}
	return "  "
}

// Changed reports whether a file that is not ignored differs from HEAD's.
func (s Status) Changed(file string) bool { return s.of(file) != "  " && s.of(file) != "!!" }

// Unstaged reports whether the working tree has a file otherwise than the index.
func (s Status) Unstaged(file string) bool { return s.of(file)[1] != ' ' }
