package snapshot

import (
	"path"

	"github.com/cairn/cairn/tools/internal/files"
)

const rulesFile = ".gitignore"

// newIgnore returns what a scan of root leaves out. The user's personal ignore files play no
// part, since what they list is often the user's own notes and settings.
func newIgnore(root string) *files.Ignore {
	return files.NewIgnore(root, root, files.IgnoreOptions{Names: files.Caches + " " + files.Dependencies})
}

// judging is which names a scan asks the ignore rules about.
type judging int

const (
	// newNames lets a name keep its verdict, so that a new rule makes nothing seem created or deleted.
	newNames judging = iota
	// allIfStale asks about all of them if the rules from above a root, or the names that git tracks, have changed.
	allIfStale
	allNames
)

// rulesDiffer reports whether any .gitignore differs between two trees.
func rulesDiffer(before, after *node) (differ bool) {
	walk(".", before, after, func(at name, old, now *node) {
		differ = differ || path.Base(string(at)) == rulesFile && !old.State.same(now.State)
	})
	return differ
}
