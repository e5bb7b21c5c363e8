// Package history keeps conversations on disk, as logs that only grow and that survive kill -9.
package history

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/cairn/cairn/agent"
)

const (
	logSuffix = ".jsonl"
	maxTitle  = 120
)

// Dir is a folder of conversations, made when it is first written to. It is an [agent.Checkpointer]
// for any thread ids and an [agent.Store]. To keep other processes out of a conversation between
// appends, or to rewind it, use [Dir.New] or [Dir.Open].
type Dir string

// ProjectDir returns the folder under state for the project at path, the same one by whatever link it is reached.
func ProjectDir(state, path string) (Dir, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", err
	}
	label := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, filepath.Base(path))
	sum := sha256.Sum256([]byte(path))
	return Dir(filepath.Join(state, "projects", fmt.Sprintf("%.32s-%x", label, sum[:10]))), nil
}

// Path returns the file that holds a conversation.
func (d Dir) Path(id string) string { return filepath.Join(string(d), fileName(id)+logSuffix) }

// New returns an empty conversation with an id of its own. It has no file until its first Append.
func (d Dir) New() *Conversation { return d.NewNamed(strings.ToLower(rand.Text()[:8])) }

// NewNamed is New with an id of the caller's choice. If that is taken, the first Append fails.
func (d Dir) NewNamed(id string) *Conversation {
	return &Conversation{id: id, log: logFile{path: d.Path(id), id: id}}
}

// Open locks a stored conversation and reads it. The error is [fs.ErrNotExist] if there is none,
// and [ErrLocked] if it is in use.
func (d Dir) Open(id string) (*Conversation, error) {
	c := &Conversation{id: id, log: logFile{path: d.Path(id), id: id}}
	err := c.log.open(0)
	if err == nil {
		c.opened, err = readLog(c.log.path)
	}
	if err != nil {
		return nil, errors.Join(about(id, err), c.log.close())
	}
	c.last, c.warnings = c.opened.last, c.opened.warnings()
	return c, nil
}

// Read returns a conversation's records, and warnings of any that were damaged. It takes no lock.
func (d Dir) Read(id string) (records []agent.Record, warnings []string, err error) {
	t, err := readLog(d.Path(id))
	if err != nil {
		return nil, nil, about(id, err)
	}
	return t.records(), t.warnings(), nil
}

// Load implements [agent.Checkpointer].
func (d Dir) Load(_ context.Context, thread string) ([]agent.Record, error) {
	records, _, err := d.Read(thread)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return records, err
}

// appending makes this process's goroutines take turns, where the file's lock would refuse them.
var appending sync.Mutex

// Append implements [agent.Checkpointer]. It holds the conversation's lock for just this call.
func (d Dir) Append(_ context.Context, thread string, records ...agent.Record) error {
	if len(records) == 0 {
		return nil
	}
	appending.Lock()
	defer appending.Unlock()
	log := logFile{path: d.Path(thread), id: thread}
	err := log.open(os.O_CREATE)
	if err == nil {
		err = log.append(lineOf(0, records))
	}
	return about(thread, errors.Join(err, log.close()))
}

// Fork copies a conversation, rewinds and all, and opens the copy. The source may be in use.
func (d Dir) Fork(id string) (*Conversation, error) {
	data, err := os.ReadFile(d.Path(id))
	if err != nil {
		return nil, about(id, err)
	}
	c := d.New()
	if c.opened, err = parseLog(data); err != nil {
		return nil, about(id, err)
	}
	if err = c.log.open(os.O_CREATE | os.O_EXCL); err == nil {
		err = c.log.write(data)
	}
	if err != nil {
		return nil, errors.Join(about(c.id, err), c.log.close())
	}
	first, _, _ := bytes.Cut(data, []byte("\n"))
	c.log.old = parseHeader(first).Version < patchVersion
	c.last, c.warnings = c.opened.last, c.opened.warnings()
	return c, nil
}

// Delete removes a conversation that is not in use.
func (d Dir) Delete(id string) error {
	log := logFile{path: d.Path(id)}
	err := log.open(0)
	if err == nil {
		err = os.Remove(log.path)
	}
	return about(id, errors.Join(err, log.close()))
}

// Info describes a stored conversation.
type Info struct {
	ID string
	// Title is the start of the user's first prompt, on one line.
	Title    string
	Modified time.Time
}

// List returns the conversations, newest first. It reads only the start of each.
func (d Dir) List() ([]Info, error) {
	entries, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var list []Info
	reader := bufio.NewReader(nil)
	for _, entry := range entries {
		name, isLog := strings.CutSuffix(entry.Name(), logSuffix)
		stat, err := entry.Info()
		if !isLog || err != nil || !stat.Mode().IsRegular() || stat.Size() == 0 {
			continue
		}
		h, title := peek(reader, filepath.Join(string(d), entry.Name()))
		if id, ok := idOf(name, h); ok {
			list = append(list, Info{ID: id, Title: title, Modified: stat.ModTime()})
		}
	}
	slices.SortFunc(list, func(a, b Info) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.ID, b.ID)) })
	return list, nil
}

func peek(reader *bufio.Reader, path string) (h header, title string) {
	file, err := os.Open(path)
	if err != nil {
		return h, "(unreadable)"
	}
	defer func() { _ = file.Close() }()
	reader.Reset(file)
	for first := true; err == nil; first = false {
		var text []byte
		text, err = reader.ReadBytes('\n')
		if first {
			h = parseHeader(text)
			if h.check() != nil {
				return h, "(written by a newer version of cairn)"
			}
		}
		if !bytes.Contains(text, []byte(`"user"`)) {
			continue
		}
		for _, record := range parseLine(text).records() {
			if m := record.Message; m != nil && m.Role == agent.RoleUser && m.Source == "" {
				words := strings.FieldsFunc(fmt.Sprintf("%.*s", maxTitle, strings.TrimSpace(m.Text)),
					func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
				return h, strings.Join(words, " ")
			}
		}
	}
	return h, ""
}

// missing is the error for an id that has no conversation.
type missing string

func (m missing) Error() string { return fmt.Sprintf("there is no conversation %q here", string(m)) }
func (missing) Unwrap() error   { return fs.ErrNotExist }

func about(id string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return missing(id)
	}
	return fmt.Errorf("conversation %q: %w", id, err)
}
