// Package conversation is one stored conversation with all that hangs on it: which step did what,
// the files that it changed, and the way back to any step or prompt.
package conversation

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
)

// Latest stands for the id of a project's newest conversation.
const Latest = "latest"

// ErrNone means that the conversation asked for does not exist.
var ErrNone = errors.New("this folder has no conversation")

// Conversation is safe for concurrent use, except that Rewind and Undo, which replace Thread, need it idle.
type Conversation struct {
	Thread *agent.Thread
	// Warnings tell of damage that was found on opening.
	Warnings []string

	records agent.Checkpointer
	log     *history.Conversation // nil if it was opened only to be read
	journal *snapshot.Journal

	marking sync.Mutex
	mu      sync.Mutex
	ledger
}

func logs(places config.Places) (history.Dir, error) {
	return history.ProjectDir(places.StateDir, places.Project)
}

func journalOf(dir history.Dir, places config.Places, id string) *snapshot.Journal {
	return snapshot.Open(string(dir), places.Project, id, places.Dirs...)
}

// List returns a project's conversations, newest first.
func List(places config.Places) ([]history.Info, error) {
	dir, err := logs(places)
	if err != nil {
		return nil, err
	}
	return dir.List()
}

// find resolves Latest.
func find(places config.Places, id string) (history.Dir, string, error) {
	dir, err := logs(places)
	if err != nil || id != Latest {
		return dir, id, err
	}
	all, err := dir.List()
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%w yet", ErrNone)
	}
	if err != nil {
		return dir, id, err
	}
	return dir, all[0].ID, nil
}

func explain(id string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w %q: see cairn list", ErrNone, id)
	case errors.Is(err, history.ErrLocked):
		return fmt.Errorf("conversation %s: %w", id, history.ErrLocked)
	}
	return err
}

// Open locks a stored conversation, a new copy of it, or with no id a new one. Close it when done.
func Open(places config.Places, id string, fork bool) (*Conversation, error) {
	dir, id, err := find(places, id)
	if err != nil {
		return nil, err
	}
	var log *history.Conversation
	switch {
	case id == "":
		log = dir.New()
	case fork:
		log, err = dir.Fork(id)
	default:
		log, err = dir.Open(id)
	}
	if err != nil {
		return nil, explain(id, err)
	}
	c := &Conversation{Warnings: log.Warnings(), records: log, log: log, journal: journalOf(dir, places, log.ID())}
	if fork && id != "" {
		source := journalOf(dir, places, id)
		err = source.Fork(log.ID())
		source.Close()
	}
	if err = errors.Join(err, c.openThread(log.ID())); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Read opens a conversation that may be in use, only to look at it.
func Read(places config.Places, id string) (*Conversation, error) {
	dir, id, err := find(places, id)
	if err != nil {
		return nil, err
	}
	records, warnings, err := dir.Read(id)
	if err != nil {
		return nil, explain(id, err)
	}
	c := &Conversation{Warnings: warnings, records: &agent.Memory{}, journal: journalOf(dir, places, id)}
	return c, errors.Join(c.records.Append(context.Background(), id, records...), c.openThread(id))
}

// Delete removes a conversation and its snapshots.
func Delete(places config.Places, id string) error {
	dir, err := logs(places)
	if err == nil {
		err = dir.Delete(id)
	}
	if err != nil {
		return explain(id, err)
	}
	return journalOf(dir, places, id).Delete()
}

func (c *Conversation) openThread(id string) error {
	thread, err := agent.OpenThread(context.Background(), c.records, id)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.Thread = thread
	}
	return err
}

// thread is Thread for work in the background, which may overlap a rewind.
func (c *Conversation) thread() *agent.Thread {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Thread
}

func (c *Conversation) load() []agent.Record {
	records, _ := c.records.Load(context.Background(), c.ID()) // both kinds hold them in memory
	return records
}

// ID returns the id that resumes the conversation.
func (c *Conversation) ID() string { return c.thread().ID() }

// Close unlocks the conversation.
func (c *Conversation) Close() error {
	c.journal.Close()
	if c.log == nil {
		return nil
	}
	return c.log.Close()
}
