package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/program"
)

const lockSuffix = ".lock"

// Copies lends out copies of the project, in which commands run without touching it. One that has
// been given back is used again, at the cost of what differs. It is safe for concurrent use.
type Copies struct {
	journal *Journal
	dir     string
	swept   sync.Once

	mu        sync.Mutex
	all, free []*Copy
}

// Copy is a folder that holds the project as some [Tree] has it.
type Copy struct {
	// Root stands for the project's folder, and Temp is an empty folder that goes with it.
	Root, Temp string
	// Env has the variables that keep commands to the copy.
	Env []string

	owner *Copies
	// slot is the folder around it all. It is in use while lock is held.
	slot string
	lock *os.File
	// project is the real folder, and repository the top of the working tree that it is in, if any.
	project, repository string
	// journal scans the copy.
	journal *Journal
	// brought has, for what is ignored, how the original and its copy stood when that was made.
	brought sync.Map
}

// Copies returns a lender that keeps its copies in dir, which projects and processes may share. Close it when done.
func (j *Journal) Copies(dir string) *Copies { return &Copies{journal: j, dir: dir} }

// Take returns a copy that holds tree. Release it when done.
func (c *Copies) Take(ctx context.Context, tree Tree) (*Copy, error) {
	taken, err := c.idle()
	if err == nil {
		if err = taken.fill(ctx, tree); err != nil {
			taken.Release()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the project could not be copied: %w", err)
	}
	return taken, nil
}

func (c *Copies) idle() (*Copy, error) {
	c.sweep()
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.free) - 1; last >= 0 {
		reused := c.free[last]
		c.free = c.free[:last]
		return reused, nil
	}
	made, err := c.newCopy()
	if err == nil {
		c.all = append(c.all, made)
	}
	return made, err
}

// newCopy takes the project's first free slot. Build caches go by path, so they serve its next user too.
func (c *Copies) newCopy() (*Copy, error) {
	project, err := c.journal.project()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := resolve(c.dir)
	if err != nil {
		return nil, err
	}
	if within(project, dir) {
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
	made.Root, made.Temp = made.placeOf(project), filepath.Join(made.slot, ".tmp")
	made.journal = made.Journal("")
	program.AddProject(made.slot)
	if err := removeAll(made.slot); err != nil {
		return nil, errors.Join(err, made.lock.Close())
	}
	return made, nil
}

// placeOf returns where the copy has a path of the project, or of the repository around it.
func (c *Copy) placeOf(path string) string {
	top := c.project
	if c.repository != "" {
		top = c.repository
	}
	rel, _ := filepath.Rel(top, path) // both are absolute
	return filepath.Join(c.slot, filepath.Base(top), rel)
}

// lockSlot returns nil if the slot is in use.
func lockSlot(slot string) (*os.File, error) {
	lock, err := os.OpenFile(slot+lockSuffix, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || err == nil && !stillNamed(lock) {
		return nil, lock.Close()
	} else if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// sweep removes the copies that killed processes left, of any project. It does so once.
func (c *Copies) sweep() {
	c.swept.Do(func() {
		entries, _ := os.ReadDir(c.dir) // there may have been no copy yet
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != lockSuffix {
				continue
			}
			slot := filepath.Join(c.dir, entry.Name()[:len(entry.Name())-len(lockSuffix)])
			if lock, _ := lockSlot(slot); lock != nil {
				removeSlot(slot, lock)
			}
		}
	})
}

// removeSlot leaves the lock file if it fails, so that the next sweep tries again.
func removeSlot(slot string, lock *os.File) {
	if removeAll(slot) == nil {
		_ = os.Remove(lock.Name())
	}
	_ = lock.Close()
}

// removeAll also removes folders that are read-only, as Go's module cache makes them.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal reports what stays closed
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Close removes the copies. All must have been released.
func (c *Copies) Close() {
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

// Journal returns a conversation's journal of changes to the copy. It shares the project's contents,
// so that its changes can be merged there. It cannot restore, and a kill loses the call that is running.
func (c *Copy) Journal(conversation string) *Journal {
	source := c.owner.journal
	j := Open(filepath.Dir(source.dir), c.Root, conversation)
	j.store, j.inCopy = source.store, true
	if c.journal != nil {
		j.tree = c.journal.tree
	}
	return j
}
