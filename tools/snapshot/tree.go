package snapshot

import (
	"context"
	"fmt"
	"hash/fnv"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
)

// Tree is the project at one moment, or as it would be after some changes. It never changes.
type Tree struct {
	root *node
	// beside are the other folders that commands are tracked in.
	beside []*node
}

// Snapshot returns the project as it is now. It waits for a command that is being tracked.
func (j *Journal) Snapshot(ctx context.Context) (Tree, error) {
	if err := acquire(ctx, j.scanning); err != nil {
		return Tree{}, err
	}
	defer func() { <-j.scanning }()
	if err := j.refresh(ctx); err != nil {
		return Tree{}, err
	}
	return Tree{j.tree.Children[0], j.tree.Children[1:]}, nil
}

// Version is equal for trees that hold the same. Of what is ignored only the names count, and not
// those of caches. It is 0 for the zero Tree alone.
func (t Tree) Version() uint64 {
	if t.root == nil {
		return 0
	}
	version := t.root.digest()
	for _, dir := range t.beside {
		version = version*31 + dir.digest()
	}
	return version | 1
}

func (n *node) digest() uint64 {
	if sum := n.sum.Load(); sum != 0 {
		return sum
	}
	hash := fnv.New64a()
	switch {
	case n.Ignored:
		fmt.Fprint(hash, n.Name)
	case n.State.opaque():
		fmt.Fprint(hash, n.Name, "\x00", n.Stamp.Size, n.Stamp.Modified)
	case n.State.isDir():
		fmt.Fprint(hash, n.Name, "/")
	default:
		fmt.Fprint(hash, n.Name, "\x00", n.State.Mode, n.State.Blob)
	}
	for _, child := range n.Children {
		if !child.Ignored || !files.IsCacheName(child.Name) {
			fmt.Fprint(hash, child.digest(), ",")
		}
	}
	n.sum.Store(hash.Sum64())
	return hash.Sum64()
}

// At returns what is at a path. covered is false where a tree cannot tell: outside the project, in
// what is ignored, and for a file that is too large to save.
func (t Tree) At(path string) (content Content, covered bool) {
	if !filepath.IsLocal(path) {
		return Content{}, false
	}
	n := t.root
	for part := range strings.SplitSeq(path, "/") {
		n = n.child(part)
		if n == nil {
			return Content{}, true
		} else if n.Ignored {
			return Content{}, false
		}
	}
	return n.State.content(), !n.State.opaque()
}

// Files yields the path of each file that is not ignored.
func (t Tree) Files() iter.Seq[string] {
	return func(yield func(string) bool) { t.root.files("", yield) }
}

func (n *node) files(prefix string, yield func(string) bool) bool {
	for _, child := range n.Children {
		switch {
		case child.Ignored:
		case child.State.isDir():
			if !child.files(prefix+child.Name+"/", yield) {
				return false
			}
		case !yield(prefix + child.Name):
			return false
		}
	}
	return true
}

// With returns the tree with other contents at some covered paths. A folder that is to go stays
// if it still holds anything but caches.
func (t Tree) With(contents map[string]Content) Tree {
	t.root = t.root.with(contents)
	return t
}

func (n *node) with(contents map[string]Content) *node {
	below := map[string]map[string]Content{}
	for path, content := range contents {
		first, rest, nested := strings.Cut(path, "/")
		if below[first] == nil {
			below[first] = map[string]Content{}
		}
		if nested {
			below[first][rest] = content
		}
	}
	changed := &node{Name: n.Name, Stamp: n.Stamp, State: n.State}
	changed.Children = slices.DeleteFunc(slices.Clone(n.Children), func(child *node) bool { return below[child.Name] != nil })
	for name, inside := range below {
		content, given := contents[name]
		if child := replaced(n.child(name), name, content, given, inside); child != nil {
			changed.Children = append(changed.Children, child)
		}
	}
	slices.SortFunc(changed.Children, func(a, b *node) int { return strings.Compare(a.Name, b.Name) })
	return changed
}

// replaced returns what becomes of old, which may be nil, given its own new content and those inside it.
func replaced(old *node, name string, content Content, given bool, inside map[string]Content) *node {
	if given && content.Blob != "" {
		return &node{Name: name, State: content.state()}
	}
	wasFolder := old != nil && old.State.isDir()
	folder := old
	if !wasFolder {
		folder = &node{Name: name, State: plainFolder}
	}
	folder = folder.with(inside)
	holdsAnything := slices.ContainsFunc(folder.Children, func(child *node) bool { return !child.Ignored || !files.IsCacheName(child.Name) })
	switch {
	case holdsAnything, content.state().isDir(), wasFolder && !given:
		return folder
	case given:
		return nil
	}
	return old
}

// Difference is what leads from one tree of a folder to another.
type Difference struct {
	Changes []Change
	// Unsaved are the files that have changed and are too large for a copy.
	Unsaved []string
	// NewIgnored and GoneIgnored are the ignored names that have come and gone, caches apart.
	NewIgnored, GoneIgnored []string
}

// Since compares t with an earlier tree of the same folder.
func (t Tree) Since(earlier Tree) (d Difference) {
	walk(".", earlier.root, t.root, func(at name, old, now *node) {
		switch {
		case (old.Ignored || now.Ignored) && files.IsCacheName(string(at)):
		case now.Ignored && !old.State.exists():
			d.NewIgnored = append(d.NewIgnored, string(at))
		case old.Ignored && !now.State.exists():
			d.GoneIgnored = append(d.GoneIgnored, string(at))
		case old.Ignored || now.Ignored:
		case old.State.opaque() || now.State.opaque():
			if old.Stamp != now.Stamp {
				d.Unsaved = append(d.Unsaved, string(at))
			}
		case !old.State.same(now.State):
			d.Changes = append(d.Changes, Change{string(at), old.State.content(), now.State.content()})
		}
	})
	slices.SortFunc(d.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return d
}

// After returns the tree with the changes that it covers.
func (t Tree) After(changes []Change) Tree {
	contents := map[string]Content{}
	for _, c := range changes {
		if _, covered := t.At(c.Path); covered {
			contents[c.Path] = c.After
		}
	}
	return t.With(contents)
}
