package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
)

// The most that a project may hold, apart from what is ignored.
const (
	maxFiles = 200_000
	maxBytes = 2 << 30
)

// coarsestTick is the step of the times of files where it is largest.
const coarsestTick = 2 * time.Second

var errTooMuch error = notice.New("the project has over %d files or %d GB that are not in a .gitignore", maxFiles, maxBytes>>30)

// node is a file or folder as a scan saw it. A scan shares the nodes that did not change, and alters none.
type node struct {
	Name  string
	Stamp stamp
	State state
	// Ignored nodes are noticed, but not read or entered.
	Ignored bool
	// Racy ones were seen so soon after a change that another might leave the same stamp.
	Racy bool
	// Rules is set on a root, to the fingerprint of the ignore rules that its names were judged by.
	Rules string
	// Children are sorted by name.
	Children []*node
	// Kept is set on a forest, to what is kept of its ignored parts.
	Kept *node
	// sum remembers its digest.
	sum atomic.Uint64
}

// unscanned reports a folder beside the project whose scan failed.
func (n *node) unscanned() bool { return n.Ignored && filepath.IsAbs(n.Name) }

// dirs returns the folders beside the project that a scan took in.
func (n *node) dirs() (dirs []string) {
	for _, root := range n.Children {
		if root.Name != "." {
			dirs = append(dirs, root.Name)
		}
	}
	return dirs
}

func (n *node) child(name string) *node {
	if n != nil {
		if i, found := slices.BinarySearchFunc(n.Children, name, func(c *node, name string) int { return strings.Compare(c.Name, name) }); found {
			return n.Children[i]
		}
	}
	return nil
}

// scanner walks one root once. It lists a folder, judges a name, or reads a file only if that has changed.
type scanner struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	store   *Store
	project string
	// roots each get a scan of their own, so none is entered from above.
	roots []string
	// own is cairn's state folder, in case that lies inside the project.
	own   string
	begun int64
	// rejudge asks again which names are ignored, after the rules have changed.
	rejudge bool

	helpers      chan struct{}
	files, bytes atomic.Int64

	mu     sync.Mutex // guards unread
	unread map[string]*node
}

// scan returns the project and dirs as they are now, with every file's content saved. They are the
// children of the node that it returns: the project as ".", and the others by their real paths.
func (j *Journal) scan(ctx context.Context, dirs []string, old *node, judge judging) (*node, error) {
	project, err := j.project()
	if err = cmp.Or(err, j.store.ready()); err != nil {
		return nil, err
	}
	roots := []string{project}
	for _, dir := range dirs {
		if dir, err := resolve(dir); err == nil && !within(project, dir) && !slices.Contains(roots, dir) {
			roots = append(roots, dir)
		}
	}
	slices.Sort(roots[1:])
	first, err := j.scanRoot(ctx, project, ".", roots, old.child("."), judge)
	if err != nil {
		return nil, err
	}
	forest := &node{Children: []*node{first}}
	for _, dir := range roots[1:] {
		root, err := (*node)(nil), errTooMuch
		if _, known := j.tooMuch.Load(dir); !known {
			root, err = j.scanRoot(ctx, dir, dir, roots, old.child(dir), judge)
		}
		if errors.Is(err, errTooMuch) {
			j.tooMuch.Store(dir, true)
		}
		if err != nil { // the project is still worth tracking
			root = &node{Name: dir, Ignored: true}
		}
		forest.Children = append(forest.Children, root)
	}
	if !j.inCopy {
		if forest.Kept, err = j.keep(ctx, project, forest, cmp.Or(old, forest).Kept); err != nil {
			return nil, err
		}
	}
	if old != nil && slices.Equal(forest.Children, old.Children) && forest.Kept == old.Kept {
		forest = old
	}
	return forest, ctx.Err()
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// IsHome reports whether a resolved folder is the home folder or above it, where commands have no snapshots.
func IsHome(dir string) bool {
	home, err := resolve(os.Getenv("HOME"))
	return err == nil && os.Getenv("HOME") != "" && within(dir, home)
}

func (j *Journal) scanRoot(ctx context.Context, project, name string, roots []string, old *node, judge judging) (*node, error) {
	if IsHome(project) {
		return nil, errors.New("cairn was started in the home folder or above it, which is too much to snapshot")
	}
	ignore, rules := newIgnore(project), ""
	if old != nil {
		rules = old.Rules
	}
	rejudge := judge == allNames
	if judge != newNames {
		fingerprint := ignore.Fingerprint()
		rejudge = rejudge || fingerprint != rules
		rules = fingerprint
	}
	s := &scanner{store: j.store, project: project, roots: roots, begun: time.Now().UnixNano(), rejudge: rejudge,
		helpers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)), unread: map[string]*node{}}
	s.own, _ = resolve(filepath.Dir(j.dir))
	s.ctx, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	at, err := stampOf(project)
	if err != nil || !at.unread().isDir() {
		return nil, fmt.Errorf("%s is not a folder that can be read", project)
	}
	root := s.fresh(name, at, false)
	root.Rules = rules
	root = s.folder(project, ignore, old, root)
	if err = context.Cause(s.ctx); err == nil {
		s.saveAll() // only now, so that a project over the limits stores nothing
		err = context.Cause(s.ctx)
	}
	return root, err
}

func (s *scanner) fresh(name string, at stamp, ignored bool) *node {
	tick := 20 * time.Millisecond
	if at.Changed%int64(time.Second) == 0 {
		tick = coarsestTick // the file system keeps no fractions
	}
	return &node{Name: name, Stamp: at, State: at.unread(), Ignored: ignored, Racy: !ignored && at.Changed > s.begun-int64(tick)}
}

// spread runs f on another core if one is free, and otherwise here.
func spread(helpers chan struct{}, group *sync.WaitGroup, f func()) {
	select {
	case helpers <- struct{}{}:
		group.Go(func() { f(); <-helpers })
	default:
		f()
	}
}

// folder fills in now, or returns old if nothing in it has changed.
func (s *scanner) folder(path string, ignore *files.Ignore, old, now *node) *node {
	if s.ctx.Err() != nil {
		return now
	}
	folder, err := sys.OpenFolder(path)
	if err != nil {
		now.Racy, now.Ignored = true, errors.Is(err, os.ErrPermission) && path != s.project
		if gone := sys.IsMissing(err) || errors.Is(err, sys.ErrLinkLoop); !gone && !now.Ignored {
			s.fail(&os.PathError{Op: "open", Path: path, Err: err})
		}
		return now
	}
	unchanged := old != nil && old.Stamp == now.Stamp && !old.Racy && !old.Ignored && !s.rejudge
	if unchanged {
		now.Children = slices.Clone(old.Children)
	} else {
		now.Children = s.list(path, old)
	}
	if s.files.Add(int64(len(now.Children))) > maxFiles {
		s.fail(errTooMuch)
		now.Children = nil
	}
	folders := s.update(folder, path, ignore, now.Children)
	folder.Close()
	var group sync.WaitGroup
	for _, i := range folders {
		child := now.Children[i]
		spread(s.helpers, &group, func() {
			now.Children[i] = s.folder(path+"/"+child.Name, ignore.Enter(child.Name), old.child(child.Name), child)
		})
	}
	group.Wait()
	now.Children = slices.DeleteFunc(now.Children, func(child *node) bool { return !child.State.exists() })
	if unchanged && slices.Equal(now.Children, old.Children) {
		return old
	}
	return now
}

// list returns a folder's entries: the old node for a known name, and a blank one for a new.
func (s *scanner) list(path string, old *node) []*node {
	dir, err := os.Open(path)
	var names []string
	if err == nil {
		names, err = dir.Readdirnames(maxFiles + 1)
		_ = dir.Close()
	}
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrNotExist) {
		s.fail(err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return len(s.roots) > 1 && slices.Contains(s.roots, path+"/"+name) })
	slices.Sort(names)
	children := make([]*node, len(names))
	for i, name := range names {
		children[i] = old.child(name)
		if children[i] == nil {
			children[i] = &node{Name: name}
		}
	}
	return children
}

// update replaces the children that have changed, and returns the indexes of the folders to enter.
func (s *scanner) update(folder sys.Folder, path string, ignore *files.Ignore, children []*node) (folders []int) {
	var unjudged []*node
	var changed []int
	var size int64
	for i, old := range children {
		stat, err := folder.Lstat(old.Name)
		at := stamp(stat)
		if err != nil {
			at = old.Stamp // the folder cannot be searched, so nothing is known to have changed
		}
		enter := at.unread().isDir() && !old.Ignored
		if at != old.Stamp || old.Racy || s.rejudge || enter {
			children[i], changed = s.fresh(old.Name, at, old.Ignored), append(changed, i)
			if at == old.Stamp && !old.Racy && !old.Ignored {
				children[i].State = old.State
			}
			// A name keeps its verdict within a call, so that a new rule makes nothing seem created or deleted.
			if s.rejudge || !old.State.exists() || at.unread().isDir() != old.State.isDir() || old.Ignored && at.Mode != old.Stamp.Mode {
				unjudged = append(unjudged, children[i])
			}
		} else if old.State.Blob != "" {
			size += at.Size
		}
	}
	for _, n := range unjudged {
		n.Ignored = n.Name != rulesFile && ignore.Ignores(n.Name, n.Stamp.unread().isDir()) || path+"/"+n.Name == s.own
	}
	for _, i := range changed {
		switch child := children[i]; {
		case child.Ignored:
			child.State = child.Stamp.unread()
		case child.State.isDir():
			folders = append(folders, i)
		case child.State.Blob != "":
			size += child.Stamp.Size
		case child.Stamp.savable():
			size += child.Stamp.Size
			s.mu.Lock()
			s.unread[path+"/"+child.Name] = child
			s.mu.Unlock()
		}
	}
	if s.bytes.Add(size) > maxBytes {
		s.fail(errTooMuch)
	}
	return folders
}

func (s *scanner) saveAll() {
	var group sync.WaitGroup
	for path, n := range s.unread {
		if s.ctx.Err() != nil {
			break
		}
		s.helpers <- struct{}{}
		group.Go(func() {
			var err error
			if n.State, err = s.store.save(path, n.Stamp); err != nil {
				s.fail(err)
			}
			<-s.helpers
		})
	}
	group.Wait()
}
