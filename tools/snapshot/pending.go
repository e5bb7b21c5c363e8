package snapshot

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pendingSuffix = ".pending"
	// cacheName holds the latest tree of any conversation, which spares a new process from reading every file.
	cacheName = "tree"
)

// pending is how things stood before a call. It is on disk, and locked, while the call runs:
// one that is found unlocked belongs to a call that was killed.
type pending struct {
	Version int
	// Index is the one that the call's entry gets.
	Index int
	Begun time.Time
	// Tree is set for a command, and Seen for an edit.
	Tree *node
	Seen map[name]sighting
}

// running is a pending call's open file.
type running struct {
	file *os.File
	tree *node
}

// announce begins a call of this conversation.
func (j *Journal) announce(p pending) (running, error) {
	l, err := j.current()
	if err != nil {
		return running{}, err
	}
	p.Index = l.len()
	file, err := os.OpenFile(j.file(j.conversation, pendingSuffix), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return running{}, err
	}
	return begin(file, p)
}

func begin(file *os.File, p pending) (running, error) {
	p.Version = version
	// Another process holds the lock only for a moment, to see whether the call is alive.
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX)
	if err == nil {
		err = gob.NewEncoder(file).Encode(p)
	}
	if err != nil {
		return running{}, errors.Join(err, os.Remove(file.Name()), file.Close())
	}
	return running{file, p.Tree}, nil
}

// finish ends a call. Its tree, being written already, becomes the cache.
func (j *Journal) finish(r running) {
	if cache := filepath.Join(j.dir, cacheName); r.tree != nil && r.tree != j.cached {
		_ = os.Remove(cache) // renaming over a file would wait for the disk
		if os.Rename(r.file.Name(), cache) == nil {
			j.cached = r.tree
		}
	}
	_ = os.Remove(r.file.Name()) // at worst the next start looks for changes and finds none
	_ = r.file.Close()
}

func (j *Journal) writeCache() {
	if file, err := os.CreateTemp(j.dir, "tmp_"); err == nil {
		if r, err := begin(file, pending{Tree: j.tree}); err == nil {
			j.finish(r)
		}
	}
}

func (j *Journal) readCache() *node { return readPending(filepath.Join(j.dir, cacheName)).Tree }

// readPending returns nothing for a file that is missing, cut short, or from another version.
func readPending(path string) (p pending) {
	file, err := os.Open(path)
	if err != nil {
		return pending{}
	}
	defer func() { _ = file.Close() }()
	if gob.NewDecoder(bufio.NewReader(file)).Decode(&p) != nil || p.Version != version {
		return pending{}
	}
	return p
}

// salvage records the call that was running when its process was killed, if there was one.
func (j *Journal) salvage(l *log) error {
	path := j.file(j.conversation, pendingSuffix)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return nil
	}
	// The call may have ended in good order since the journal was read.
	if *l, err = readLog(j.file(j.conversation, logSuffix)); err != nil {
		return err
	}
	held, _ := file.Stat()
	if named, err := os.Stat(path); err != nil || !os.SameFile(held, named) {
		return nil
	}
	var r record
	switch p := readPending(path); {
	case p.Index != l.len():
	case p.Tree != nil:
		var after *node
		if after, err = j.scan(context.Background(), p.Tree.dirs(), p.Tree, false); err == nil {
			r = compare(p.Tree, after, p.Begun)
		}
	case p.Seen != nil:
		r, err = j.since(p.Seen)
	}
	if err != nil {
		r = record{Skipped: []name{"(a call that was interrupted)"}}
	}
	if r.Unsure = true; !r.empty() {
		err = l.append(j.file(j.conversation, logSuffix), r)
	}
	if err != nil {
		return err
	}
	return os.Remove(path)
}
