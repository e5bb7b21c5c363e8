// Package copies lends out copies of a project, in which commands run without touching it. Where the
// system allows, a command finds its copy at the project's own path, with the real dependencies and builds beneath.
package copies

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/program"
	"github.com/cairn/cairn/tools/snapshot"
)

// Lender lends out copies of one project. One that has been given back is used again, at the cost
// of what differs. It is safe for concurrent use.
type Lender struct {
	journal *snapshot.Journal
	dir     string
	swept   sync.Once
	// elsewhere says why copies cannot be at the project's path, if they cannot.
	elsewhere func() error

	mu        sync.Mutex // guards all and free
	all, free []*Copy
}

// New returns a lender that keeps its copies in dir, which projects and processes may share. Close it when done.
func New(journal *snapshot.Journal, dir string) *Lender {
	c := &Lender{journal: journal, dir: dir}
	c.elsewhere = sync.OnceValue(c.tryMount)
	return c
}

// CheckInPlace returns nil if commands find their copies at the project's own path, and otherwise why they do not.
func (c *Lender) CheckInPlace() error { return c.elsewhere() }

func (c *Lender) tryMount() error {
	trial, err := c.newCopy()
	if err != nil {
		return err
	}
	defer removeSlot(trial.slot, trial.lock)
	if err := cmp.Or(os.MkdirAll(trial.Root, 0o700), os.MkdirAll(trial.mount.Scratch, 0o700)); err != nil {
		return err
	}
	return trial.mount.Try()
}

// Take returns a copy that holds tree. Release it when done.
func (c *Lender) Take(ctx context.Context, tree snapshot.Tree) (*Copy, error) {
	taken, err := c.idle(c.CheckInPlace() == nil)
	if err == nil {
		if err = taken.fill(ctx, tree); err != nil {
			taken.Release()
		}
	}
	if err != nil {
		return nil, notice.New("the project could not be copied: %w", err)
	}
	return taken, nil
}

func (c *Lender) idle(inPlace bool) (*Copy, error) {
	c.sweep()
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.free) - 1; last >= 0 {
		reused := c.free[last]
		c.free = c.free[:last]
		return reused, nil
	}
	made, err := c.newCopy()
	if err != nil {
		return nil, err
	}
	made.InPlace = inPlace
	c.all = append(c.all, made)
	return made, nil
}

// newCopy takes the project's first free slot. Build caches go by path, so they serve its next user too.
func (c *Lender) newCopy() (*Copy, error) {
	project, err := c.journal.Project()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(c.dir)
	if err != nil {
		return nil, err
	}
	if files.Under(project, dir) {
		return nil, errors.New("cairn's state folder lies inside it")
	}
	made := &Copy{owner: c, project: project, repository: files.Repository(project)}
	hash := sha256.Sum256([]byte(project))
	for n := 1; made.lock == nil; n++ {
		made.slot = filepath.Join(dir, fmt.Sprintf("%x-%d", hash[:4], n))
		if made.lock, err = lockSlot(made.slot); err != nil {
			return nil, err
		}
	}
	made.layOut()
	program.AddProject(made.slot)
	if err := files.RemoveAll(made.slot); err != nil {
		return nil, errors.Join(err, made.lock.Close())
	}
	return made, nil
}

// Close removes the copies. All must have been released.
func (c *Lender) Close() {
	c.sweep()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, made := range c.all {
		removeSlot(made.slot, made.lock)
	}
	c.all, c.free = nil, nil
}

// Release gives the copy back.
func (c *Copy) Release() {
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	if !slices.Contains(c.owner.free, c) {
		c.owner.free = append(c.owner.free, c)
	}
}
