package snapshot

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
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
	Index   int
	Begun   time.Time
	Command string
	// Tree is set for a call that may change anything, and Seen for the paths that it names.
	Tree *node
	Seen map[name]sighting
}

// running is a pending call's open file.
type running struct {
	file *os.File
	tree *node
}

// announceCall is announce for a folder that outlives a kill, which a copy does not.
func (j *Journal) announceCall(p pending) (finish func(), err error) {
	if j.inCopy {
		_, err := j.current()
		return func() {}, err
	}
	announced, err := j.announce(p)
	return func() { j.finish(announced) }, err
}

// announce begins a call of this conversation.
func (j *Journal) announce(p pending) (running, error) {
	l, err := j.current()
	if err != nil {
		return running{}, err
	}
	p.Index = l.len()
	return begin(j.file(j.conversation, pendingSuffix), p)
}

func begin(path string, p pending) (running, error) {
	p.Version = version
	file, err := writeLocked(path, func(file *os.File) error { return gob.NewEncoder(file).Encode(p) })
	return running{file, p.Tree}, err
}

// writeLocked makes a file that stays locked while it is open, which shows that its writer is alive.
func writeLocked(path string, write func(*os.File) error) (*os.File, error) {
	for {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return nil, err
		}
		// Another process holds the lock only while it deals with the file, which it may remove.
		err = sys.Lock(file)
		if err == nil && !sys.StillNamed(file) {
			_ = file.Close()
			continue
		}
		if err == nil {
			err = write(file)
		}
		if err != nil {
			return nil, errors.Join(err, os.Remove(path), file.Close())
		}
		return file, nil
	}
}

// claim locks and returns the conversation's file with this suffix if its writer was killed, and
// otherwise returns nil. It reads l again, since the writer may have added to it.
func (j *Journal) claim(suffix string, l *log) (*os.File, error) {
	file, err := os.Open(j.file(j.conversation, suffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if sys.TryLock(file) != nil {
		return nil, file.Close()
	}
	*l, err = readLog(j.file(j.conversation, logSuffix))
	if err != nil || !sys.StillNamed(file) {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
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
	if r, err := begin(filepath.Join(j.dir, "tmp_"+rand.Text()), pending{Tree: j.tree}); err == nil {
		j.finish(r)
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
	file, err := j.claim(pendingSuffix, l)
	if file == nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var r record
	if p := readPending(file.Name()); p.Version != 0 && p.Index == l.len() {
		j.removeUnfinished(p)
		if r, _, err = j.outcome(context.Background(), p); err != nil {
			r = record{Skipped: []name{"(a call that was interrupted)"}}
		}
	}
	r.Unsure = true
	if !r.empty() {
		if err := l.append(j.file(j.conversation, logSuffix), r); err != nil {
			return err
		}
	}
	return os.Remove(file.Name())
}

// removeUnfinished clears the copy that a killed edit was writing beside its file.
func (j *Journal) removeUnfinished(p pending) {
	project, err := j.project()
	if err != nil {
		return
	}
	for path, seen := range p.Seen {
		if !seen.State.isDir() {
			files.RemoveUnfinished(context.Background(), path.parent().under(project))
		}
	}
}

// Recover clears up after every process that was killed in this project, whatever its conversation:
// it takes back a restore that was half done, and removes the unfinished copy of an edit.
func (j *Journal) Recover() (err error) {
	project, err := j.project()
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(j.dir) // there may be no snapshots yet
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		conversation, _ := url.PathUnescape(strings.TrimSuffix(entry.Name(), suffix))
		// A killed command is left for its own conversation, since recording it takes a scan.
		if suffix == transactionSuffix || suffix == pendingSuffix && readPending(filepath.Join(j.dir, entry.Name())).Tree == nil {
			other := Open(filepath.Dir(j.dir), project, conversation)
			_, failure := other.current()
			other.Close()
			err = errors.Join(err, failure)
		}
	}
	return err
}
