package snapshot

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/internal/files"
)

// Ignored files are often the only copy: settings, notes, data. Unless tools make them again, they are
// kept beside the tree, so that a restore brings them back while trees, diffs and commits still ignore them.

// The most that is kept of what is ignored: in one ignored folder, and in all.
const (
	maxKeptInFolder = 2_000
	maxKeptFiles    = 10_000
	maxKeptBytes    = 128 << 20
)

// keeper scans what is ignored once. In the nodes that it makes, Ignored marks a folder that it does not list.
type keeper struct {
	scanner
	// room is how many more entries may be listed in the present ignored folder.
	room int
	// bytes is the size of the files that are saved, and unread are those that are not yet.
	bytes  int64
	unread []keptFile
}

type keptFile struct {
	path string
	*node
}

// keep returns a node whose children are the ignored parts of a forest, named by their paths, or old if they are unchanged.
func (j *Journal) keep(ctx context.Context, project string, forest, old *node) (*node, error) {
	k := &keeper{scanner: scanner{ctx: ctx, store: j.store, begun: time.Now().UnixNano()}}
	own, _ := resolve(filepath.Dir(j.dir))
	kept, room := &node{}, maxKeptFiles
	for _, at := range ignoredIn(forest) {
		if files.IsRemade(at.under(project)) || path.Base(string(at)) == ".git" || within(at.under(project), own) {
			continue
		}
		given := min(room, maxKeptInFolder)
		k.room = given
		if root := k.root(at.under(project), string(at), old.child(string(at))); root != nil {
			kept.Children = append(kept.Children, root)
		}
		room -= given - k.room
	}
	slices.SortFunc(kept.Children, func(a, b *node) int { return strings.Compare(a.Name, b.Name) })
	if old != nil && slices.Equal(kept.Children, old.Children) {
		return old, ctx.Err()
	}
	return kept, k.saveSmallest()
}

// ignoredIn returns the outermost ignored paths of a forest, files before folders.
func ignoredIn(forest *node) []name {
	var ignoredFiles, folders []name
	var visit func(at string, n *node)
	visit = func(at string, n *node) {
		for _, child := range n.Children {
			switch {
			case child.Ignored && child.State.isDir():
				folders = append(folders, name(path.Join(at, child.Name)))
			case child.Ignored:
				ignoredFiles = append(ignoredFiles, name(path.Join(at, child.Name)))
			case child.State.isDir():
				visit(path.Join(at, child.Name), child)
			}
		}
	}
	for _, root := range forest.Children {
		visit(root.Name, root)
	}
	return append(ignoredFiles, folders...)
}

// root is entry for an outermost ignored path. A folder with too many files is left unlisted, and not tried again until it changes.
func (k *keeper) root(path, name string, old *node) *node {
	at, _ := stampOf(path)
	if old != nil && old.Ignored && old.Stamp == at {
		return old
	}
	room, bytes, unread := k.room, k.bytes, len(k.unread)
	root := k.entry(path, name, old)
	if k.room >= 0 {
		return root
	}
	k.room, k.bytes, k.unread = room, bytes, k.unread[:unread]
	return k.fresh(name, at, true)
}

// entry returns nil for what is gone, or made again by tools.
func (k *keeper) entry(path, name string, old *node) *node {
	k.room--
	at, _ := stampOf(path) // what cannot be seen cannot be kept
	now := k.fresh(name, at, filepath.Base(path) == ".git")
	unchanged := old != nil && old.Stamp == at && !old.Racy
	switch {
	case !now.State.exists() || k.room < 0 || k.ctx.Err() != nil:
		return nil
	case now.State.isDir() && !now.Ignored:
		k.fillIn(path, old, now)
		if unchanged && slices.Equal(now.Children, old.Children) {
			return old
		}
	case unchanged:
		if old.State.Blob != "" {
			k.bytes += at.Size
		}
		return old
	case at.savable() && !now.Ignored:
		k.unread = append(k.unread, keptFile{path, now})
	}
	return now
}

func (k *keeper) fillIn(path string, old, now *node) {
	dir, err := os.Open(path)
	if err != nil {
		now.Ignored = true
		return
	}
	names, _ := dir.Readdirnames(k.room + 1) // an empty folder is no error
	_ = dir.Close()
	if len(names) > k.room {
		k.room = -1
		return
	}
	slices.Sort(names)
	for _, name := range names {
		if files.IsCacheName(name) || files.IsDependencies(name) {
			continue
		}
		if child := k.entry(path+"/"+name, name, old.child(name)); child != nil {
			now.Children = append(now.Children, child)
		}
	}
}

// saveSmallest saves the unread files that there is room for.
func (k *keeper) saveSmallest() (err error) {
	slices.SortFunc(k.unread, func(a, b keptFile) int { return cmp.Compare(a.Stamp.Size, b.Stamp.Size) })
	for _, file := range k.unread {
		if k.bytes += file.Stamp.Size; k.bytes > maxKeptBytes || k.ctx.Err() != nil {
			break
		}
		if file.State, err = k.store.save(file.path, file.Stamp); err != nil {
			return err
		}
	}
	return k.ctx.Err()
}

// Unsaved returns the absolute path of everything that a restore could not bring back, and that no tool
// makes again: repositories, large files, and what is ignored beyond the limits.
func (j *Journal) Unsaved(ctx context.Context) (paths []string, err error) {
	if err := acquire(ctx, j.scanning); err != nil {
		return nil, err
	}
	defer func() { <-j.scanning }()
	if err := j.refresh(ctx); err != nil {
		return nil, err
	}
	project, _ := j.project() // the scan has resolved it
	walk(".", nil, j.tree, func(at name, _, n *node) {
		if n.Name == ".git" || n.unscanned() || !n.Ignored && n.State.isFile() && n.State.opaque() {
			paths = append(paths, at.under(project))
		}
	})
	walk(".", nil, j.tree.Kept, func(at name, _, n *node) {
		if n.Ignored || n.State.isFile() && n.State.opaque() {
			paths = append(paths, at.under(project))
		}
	})
	return paths, nil
}

// addBlobs adds the contents that a forest needs, which may be nil.
func (n *node) addBlobs(blobs map[string]bool) {
	if n != nil {
		blobs[n.State.Blob] = true
		n.Kept.addBlobs(blobs)
		for _, child := range n.Children {
			child.addBlobs(blobs)
		}
	}
}
