// Package snapshot records what each call does to files, and takes it back without harming what the
// user did meanwhile. Contents live in a private git directory; the project's own git plays no part.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/tools/program"
)

// Entry is what one call changed.
type Entry struct {
	// Index is its place in the journal, or -1 if nothing changed.
	Index int
	// Paths are the files, named as in [File]. A change to folders alone has none.
	Paths []string
	// Ignored are the ignored files that a command changed. They can be rewound, but are no part of its work.
	Ignored []string
	// Skipped names what changed but cannot be rewound, such as dependencies and large files.
	Skipped []string
}

// File is a changed file. Path is relative to the project, or absolute for one outside it.
type File struct {
	Path           string
	Added, Removed int
}

// Journal is one conversation's record of file changes. It is safe for concurrent use.
type Journal struct {
	dir, conversation string
	// project resolves the project's links, once.
	project func() (string, error)
	// dirs are the other folders that commands are tracked in, and tooMuch those found to be over the limits.
	dirs    []string
	tooMuch sync.Map
	store   *Store
	// inCopy is set if the folder is a [Checkout], which no other conversation works in.
	inCopy bool

	// turn is held through a call or a restore, so that every change belongs to exactly one.
	turn  chan struct{}
	watch *watch
	// scanning guards tree, which is the project as it was last seen, and cached, which is on disk.
	scanning     chan struct{}
	tree, cached *node
	// untrackable is why commands are no longer tracked.
	untrackable error

	mu  sync.Mutex // guards log
	log *log

	// fault is set by tests, to make a write fail.
	fault func() error

	background context.Context
	stop       context.CancelFunc
	warming    sync.WaitGroup
}

// Open returns a conversation's journal, and does no I/O. dir is the project's own folder in
// the state directory, which its conversations and any number of processes share.
// Commands are tracked in the project, and in dirs too.
func Open(dir, project, conversation string, dirs ...string) *Journal {
	j := &Journal{dir: filepath.Join(dir, "snapshots"), conversation: conversation, dirs: dirs,
		turn: make(chan struct{}, 1), scanning: make(chan struct{}, 1)}
	j.project = sync.OnceValues(func() (string, error) { return resolve(project) })
	program.AddProject(append([]string{project}, dirs...)...)
	j.store = newStore(filepath.Join(j.dir, "git"))
	j.background, j.stop = context.WithCancel(context.Background())
	return j
}

func (j *Journal) file(conversation, suffix string) string {
	return filepath.Join(j.dir, url.PathEscape(conversation)+suffix)
}

// Warm takes the first snapshot in the background, and then prunes old ones. Only the first command waits for it.
func (j *Journal) Warm() {
	if j.inCopy {
		return
	}
	j.warming.Go(func() {
		if acquire(j.background, j.scanning) != nil {
			return
		}
		// The first command meets the same error, and reports it.
		if j.refresh(j.background) == nil && j.tree != j.cached {
			j.writeCache()
		}
		tree := j.tree
		<-j.scanning
		_ = j.prune(j.background, tree, maxKept) // the next start tries again
	})
}

// Close stops the work in the background.
func (j *Journal) Close() {
	j.stop()
	j.warming.Wait()
}

func acquire(ctx context.Context, lock chan struct{}) error {
	select {
	case lock <- struct{}{}:
		return nil
	default:
	}
	select {
	case lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Len returns the position after the last entry. A journal that cannot be read has none.
func (j *Journal) Len() int {
	l, _ := j.current()
	return l.len()
}

// current returns the journal as it is now. The first time, it also deals with what a kill cut short.
func (j *Journal) current() (log, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.log == nil {
		l, err := readLog(j.file(j.conversation, logSuffix))
		if err != nil {
			return log{}, err
		}
		if err := j.recoverTransaction(&l); err != nil {
			return l, fmt.Errorf("taking back an interrupted rewind: %w", err)
		}
		if err := j.salvage(&l); err != nil {
			return l, fmt.Errorf("recording an interrupted call: %w", err)
		}
		j.log = &l
	}
	l := *j.log
	l.records = slices.Clip(l.records)
	return l, nil
}

// add stores a record, after current has succeeded.
func (j *Journal) add(r record) (index int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	index = j.log.len()
	if !j.inCopy { // without a time, no other conversation takes it for a change to the project
		r.Ended = time.Now().UTC().Round(0)
	}
	return index, j.log.append(j.file(j.conversation, logSuffix), r)
}

// Fork gives another conversation a copy of the journal.
func (j *Journal) Fork(conversation string) error {
	if _, err := j.current(); err != nil {
		return err
	}
	data, err := os.ReadFile(j.file(j.conversation, logSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return replaceFile(j.file(conversation, logSuffix), data)
}

// Delete removes the journal. The contents that only it needed go at a later pruning.
func (j *Journal) Delete() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.log = nil
	for _, suffix := range []string{pendingSuffix, transactionSuffix, logSuffix} {
		if err := os.Remove(j.file(j.conversation, suffix)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Project returns the real path of the folder that the journal is of.
func (j *Journal) Project() (string, error) { return j.project() }
