package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// filler brings one copy to a tree.
type filler struct {
	*Copy
	ctx     context.Context
	fail    context.CancelCauseFunc
	helpers chan struct{}
	// first is set for a new copy, whose files get the times of the originals, so that what was built
	// from them still counts. Later a changed file is new, since the copy may have been built in.
	first bool
}

func (c *Copy) fill(ctx context.Context, tree Tree) error {
	have, err := c.current(ctx)
	if err != nil {
		return err
	}
	f := filler{Copy: c, first: have == nil, helpers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))}
	f.ctx, f.fail = context.WithCancelCause(ctx)
	defer f.fail(nil)
	c.journal.tree = nil // after a failure the next fill starts afresh
	if err := cmp.Or(removeAll(c.Temp), os.MkdirAll(c.Temp, 0o700), os.MkdirAll(c.Root, 0o700), c.surround()); err != nil {
		return err
	}
	root := f.folder(".", have, tree.root)
	if err := context.Cause(f.ctx); err != nil {
		return err
	}
	c.journal.tree = &node{Children: []*node{root}}
	c.Env = c.environment(tree)
	return nil
}

// current returns what the copy holds or, having emptied it, nil.
func (c *Copy) current(ctx context.Context) (*node, error) {
	if c.journal.tree != nil {
		if forest, err := c.journal.scan(ctx, nil, c.journal.tree, newNames); err == nil {
			return forest.child("."), nil
		}
	}
	c.brought.Clear()
	return nil, removeAll(c.slot)
}

// folder fills a folder that exists, and returns it as a scan would see it. have may be nil.
func (f *filler) folder(at string, have, want *node) *node {
	made := &node{Name: want.Name, Racy: true, Children: make([]*node, len(want.Children))}
	path := filepath.Join(f.Root, at)
	if have != nil {
		made.Rules = have.Rules
		if have.State.Mode&0o700 != 0o700 {
			f.check(unix.Chmod(path, 0o700))
		}
		for _, old := range have.Children {
			if want.child(old.Name) == nil {
				f.check(removeAll(filepath.Join(path, old.Name)))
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
		f.check(unix.Chmod(path, want.State.permissions()))
		made.Stamp = f.stamp(path)
	}
	made.State = made.Stamp.unread()
	made.Racy = have == nil || have.Racy || have.Stamp != made.Stamp
	return made
}

// entry returns a node without a state for what it leaves out.
func (f *filler) entry(at string, have, want *node) *node {
	if have != nil && !have.Ignored && !want.Ignored && have.State.Blob != "" && have.State.same(want.State) {
		return have
	}
	if f.ctx.Err() != nil {
		return &node{Name: want.Name}
	}
	path := filepath.Join(f.Root, at)
	if want.Ignored || want.State.opaque() {
		f.check(f.bringUnsaved(at, want))
		stamp := f.stamp(path)
		return &node{Name: want.Name, Stamp: stamp, State: stamp.unread(), Ignored: want.Ignored, Racy: !want.Ignored}
	}
	if have != nil && (have.Ignored || !have.State.isDir() || !want.State.isDir()) {
		f.check(removeAll(path))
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
	path := filepath.Join(f.Root, at)
	made = &node{Name: want.Name, State: state{Mode: want.State.Mode, Blob: want.State.Blob}, Racy: true}
	content, err := f.content(at, want)
	if err != nil {
		return made, err
	}
	if want.State.isLink() {
		return made, os.Symlink(f.retarget(at, string(content)), path)
	}
	err = writeNew(path, content, want.State.permissions())
	if err == nil && f.first && want.Stamp.Modified != 0 {
		modified := time.Unix(0, want.Stamp.Modified)
		err = os.Chtimes(path, time.Time{}, modified)
		made.Racy = time.Since(modified) < coarsestTick // otherwise any write gives it another time
	}
	made.Stamp = f.stamp(path)
	return made, err
}

// content reads the original if that is unchanged, which is quicker than unpacking its snapshot.
func (f *filler) content(at string, want *node) ([]byte, error) {
	if want.Stamp.Mode != 0 && !want.Racy {
		original := filepath.Join(f.project, at)
		content, err := contentOf(original, want.Stamp)
		if after, _ := stampAt(unix.AT_FDCWD, original); err == nil && after == want.Stamp {
			return content, nil
		}
	}
	content, err := f.journal.store.get(want.State.Blob)
	if err != nil {
		return nil, &os.PathError{Op: "read", Path: at, Err: err}
	}
	return content, nil
}

// retarget makes a link lead into the copy where the original leads into the project, and to the same place otherwise.
func (c *Copy) retarget(at, target string) string {
	leadsTo := target
	if !filepath.IsAbs(target) {
		leadsTo = filepath.Join(c.project, filepath.Dir(at), target)
	}
	switch {
	case !within(c.project, filepath.Clean(leadsTo)):
		return leadsTo
	case filepath.IsAbs(target):
		return c.placeOf(leadsTo)
	}
	return target
}

func (f *filler) check(err error) {
	if err != nil {
		f.fail(err)
	}
}

func (f *filler) stamp(path string) stamp {
	at, err := stampAt(unix.AT_FDCWD, path)
	f.check(err)
	return at
}

// copyFile keeps the permissions and the time. The system shares the blocks where it can.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(info.Mode().Perm()), target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
