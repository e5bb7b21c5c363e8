package snapshot

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
)

// Checkout is another folder that is brought to one tree of the project after another, at the cost of what differs.
type Checkout struct {
	source *Journal
	root   string
	// journal scans the folder. Its tree is what the last fill left, or nil.
	journal *Journal
}

// Unsaved is a part of a tree that has no snapshot.
type Unsaved struct {
	Path string
	// Ignored is false for a file that is too large.
	Ignored, Folder bool
}

// Filling says what a fill does about the things that depend on where the folder is used.
type Filling struct {
	// Bring supplies what has no snapshot. It is called from several goroutines.
	Bring func(Unsaved) error
	// Link returns the target that a link is to have.
	Link func(path, target string) string
	// Warm says that builds there start from the project's own. A file then has the time of its
	// original if the two are the same, and is new otherwise.
	Warm bool
}

// Checkout returns a checkout in root.
func (j *Journal) Checkout(root string) *Checkout {
	c := &Checkout{source: j, root: root}
	c.journal = c.Journal("")
	return c
}

// Journal returns a conversation's journal of changes to the folder. It shares the project's contents,
// so that its changes can be merged there. It cannot restore, and a kill loses the call that is running.
func (c *Checkout) Journal(conversation string) *Journal {
	j := Open(filepath.Dir(c.source.dir), c.root, conversation)
	j.store, j.inCopy = c.source.store, true
	if c.journal != nil {
		j.tree = c.journal.tree
	}
	return j
}

// Written returns the files that have changed since the last fill, apart from ignored ones.
func (c *Checkout) Written(ctx context.Context) (written []string, err error) {
	now, err := c.journal.scan(ctx, nil, c.journal.tree, newNames)
	if err != nil {
		return nil, err
	}
	walk(".", c.journal.tree.child("."), now.child("."), func(at name, before, after *node) {
		ofFile := before.State.Blob != "" || after.State.Blob != ""
		if ofFile && !before.Ignored && !after.Ignored && !before.State.same(after.State) {
			written = append(written, string(at))
		}
	})
	c.journal.tree = now
	return slices.Sorted(slices.Values(written)), nil
}

// filler brings a checkout to one tree.
type filler struct {
	*Checkout
	Filling
	project string
	ctx     context.Context
	fail    context.CancelCauseFunc
	helpers chan struct{}
	// first is set for an empty folder, in which nothing has been built yet.
	first bool
}

// Fill makes the folder hold tree.
func (c *Checkout) Fill(ctx context.Context, tree Tree, filling Filling) error {
	project, err := c.source.project()
	if err != nil {
		return err
	}
	have, err := c.current(ctx)
	if err != nil {
		return err
	}
	f := filler{Checkout: c, Filling: filling, project: project, first: have == nil, helpers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))}
	f.ctx, f.fail = context.WithCancelCause(ctx)
	defer f.fail(nil)
	c.journal.tree = nil // after a failure the next fill starts afresh
	root := f.folder(".", have, tree.root)
	if err := context.Cause(f.ctx); err != nil {
		return err
	}
	c.journal.tree = &node{Children: []*node{root}}
	return nil
}

// current returns what the folder holds or, having emptied it, nil.
func (c *Checkout) current(ctx context.Context) (*node, error) {
	if c.journal.tree != nil {
		if forest, err := c.journal.scan(ctx, nil, c.journal.tree, newNames); err == nil {
			return forest.child("."), nil
		}
	}
	return nil, cmp.Or(files.RemoveAll(c.root), os.MkdirAll(c.root, 0o700))
}

// folder fills a folder that exists, and returns it as a scan would see it. have may be nil.
func (f *filler) folder(at string, have, want *node) *node {
	made := &node{Name: want.Name, Racy: true, Children: make([]*node, len(want.Children))}
	path := filepath.Join(f.root, at)
	if have != nil {
		made.Rules = have.Rules
		if have.State.Mode&0o700 != 0o700 {
			f.check(sys.Chmod(path, 0o700))
		}
		for _, old := range have.Children {
			if want.child(old.Name) == nil {
				f.check(files.RemoveAll(filepath.Join(path, old.Name)))
			}
		}
	}
	var group sync.WaitGroup
	for i, child := range want.Children {
		bring := func() { made.Children[i] = f.entry(filepath.Join(at, child.Name), have.child(child.Name), child) }
		if child.State.isDir() {
			spread(f.helpers, &group, bring)
		} else {
			bring()
		}
	}
	group.Wait()
	made.Stamp = f.stamp(path)
	if made.Stamp.Mode != want.State.Mode {
		f.check(sys.Chmod(path, want.State.permissions()))
		made.Stamp = f.stamp(path)
	}
	made.State = made.Stamp.unread()
	made.Racy = have == nil || have.Racy || have.Stamp != made.Stamp
	return made
}

// entry returns a node without a state for what it leaves out.
func (f *filler) entry(at string, have, want *node) *node {
	if have != nil && !have.Ignored && !want.Ignored && have.State.Blob != "" && have.State.same(want.State) {
		return f.retimed(at, have, want)
	}
	if f.ctx.Err() != nil {
		return &node{Name: want.Name}
	}
	path := filepath.Join(f.root, at)
	if want.Ignored || want.State.opaque() {
		f.check(f.Bring(Unsaved{at, want.Ignored, want.State.isDir()}))
		stamp := f.stamp(path)
		return &node{Name: want.Name, Stamp: stamp, State: stamp.unread(), Ignored: want.Ignored, Racy: !want.Ignored}
	}
	if have != nil && (have.Ignored || !have.State.isDir() || !want.State.isDir()) {
		f.check(files.RemoveAll(path))
		have = nil
	}
	if want.State.isDir() {
		if have == nil {
			f.check(os.Mkdir(path, 0o700))
		}
		return f.folder(at, have, want)
	}
	made, err := f.saved(at, want)
	f.check(err)
	return made
}

// saved writes a file or a link that has a snapshot.
func (f *filler) saved(at string, want *node) (made *node, err error) {
	path := filepath.Join(f.root, at)
	made = &node{Name: want.Name, State: state{Mode: want.State.Mode, Blob: want.State.Blob}, Racy: true}
	content, err := f.content(at, want)
	if err != nil {
		return made, err
	}
	if want.State.isLink() {
		return made, os.Symlink(f.Link(at, string(content)), path)
	}
	err = sys.WriteNew(path, content, want.State.permissions())
	made.Stamp = f.stamp(path)
	if err != nil {
		return made, err
	}
	return f.retimed(at, made, want), nil
}

// retimed gives a file the time by which a build tells whether what it has made of it still counts.
func (f *filler) retimed(at string, have, want *node) *node {
	if !have.State.isFile() || !f.Warm && !f.first {
		return have
	}
	modified := time.Now()
	if original, same := f.original(at, want); same {
		modified = time.Unix(0, original.Modified)
	}
	if modified.UnixNano() == have.Stamp.Modified {
		return have
	}
	path := filepath.Join(f.root, at)
	f.check(os.Chtimes(path, time.Time{}, modified))
	// Any write gives a file with an old time another.
	return &node{Name: have.Name, State: have.State, Stamp: f.stamp(path), Racy: time.Since(modified) < coarsestTick}
}

// original returns the stamp of the project's own file, and whether that holds what is wanted.
func (f *filler) original(at string, want *node) (now stamp, same bool) {
	path := filepath.Join(f.project, at)
	now, _ = stampOf(path) // what cannot be seen is not the same
	if now == want.Stamp && !want.Racy || !now.savable() {
		return now, now.savable()
	}
	content, err := contentOf(path, now)
	return now, err == nil && objectID("blob", content) == want.State.Blob
}

// content reads the original if that is unchanged, which is quicker than unpacking its snapshot.
func (f *filler) content(at string, want *node) ([]byte, error) {
	if want.Stamp.Mode != 0 && !want.Racy {
		original := filepath.Join(f.project, at)
		content, err := contentOf(original, want.Stamp)
		if after, _ := stampOf(original); err == nil && after == want.Stamp {
			return content, nil
		}
	}
	content, err := f.journal.store.get(want.State.Blob)
	if err != nil {
		return nil, &os.PathError{Op: "read", Path: at, Err: err}
	}
	return content, nil
}

func (f *filler) check(err error) {
	if err != nil {
		f.fail(err)
	}
}

func (f *filler) stamp(path string) stamp {
	at, err := stampOf(path)
	f.check(err)
	return at
}
