// Package record is what is stored of one conversation, and all that can be read from that: which
// step did what, the files that it changed, and the way back to any step or prompt.
package record

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
)

// Latest stands for the id of a project's newest conversation.
const Latest = "latest"

// ErrNone means that the conversation asked for does not exist.
var ErrNone = errors.New("this folder has no conversation")

// Record is safe for concurrent use, except that Rewind and Undo, which replace its thread, need it idle.
type Record struct {
	// Warnings tell of damage that was found on opening.
	Warnings []string

	dir     history.Dir
	project string
	dirs    []string
	records agent.Checkpointer
	log     *history.Conversation // nil if it was opened only to be read
	journal *snapshot.Journal
	// parent is set for a subagent that works in its parent's folder. Its changes are the parent's.
	parent *Record
	// inCopy is set for a subagent that works in a copy of the project.
	inCopy    bool
	copies    *snapshot.Copies
	uncovered uncovered

	marking sync.Mutex
	mu      sync.Mutex
	thread  *agent.Thread
	// current is the step that changes count towards, and started the steps whose points may be missing.
	current int
	started []todo.Step
	ledger
}

func logs(places config.Places) (history.Dir, error) {
	return history.ProjectDir(places.StateDir, places.Project)
}

func journalOf(dir history.Dir, places config.Places, id string) *snapshot.Journal {
	return snapshot.Open(string(dir), places.Project, id, places.Dirs...)
}

// List returns a project's conversations, newest first. Those of subagents are left out.
func List(places config.Places) ([]history.Info, error) {
	dir, err := logs(places)
	if err != nil {
		return nil, err
	}
	return listLeads(dir)
}

// find resolves Latest.
func find(places config.Places, id string) (history.Dir, string, error) {
	dir, err := logs(places)
	if err != nil {
		return dir, id, err
	} else if id != Latest {
		return dir, id, followRename(dir, places.Project, id)
	}
	all, err := listLeads(dir)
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
func Open(places config.Places, id string, fork bool) (*Record, error) {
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
	r := &Record{Warnings: log.Warnings(), dir: dir, project: places.Project, dirs: places.Dirs, records: log, log: log, journal: journalOf(dir, places, log.ID())}
	r.copies = r.journal.Copies(filepath.Join(places.StateDir, "copies"))
	if fork && id != "" {
		source := journalOf(dir, places, id)
		err = source.Fork(log.ID())
		source.Close()
	}
	if err = errors.Join(err, r.openThread(log.ID())); err == nil {
		err = r.resume()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// resume makes a stored conversation fit to go on with.
func (r *Record) resume() error {
	if r.Thread().Load(inCopyKey, new(bool)) {
		return fmt.Errorf("%s worked in a copy of the project that is gone. It can be read with cairn show and cairn diff", r.ID())
	}
	if err := errors.Join(r.clearUp(), r.adoptMerge()); err != nil {
		return err
	}
	r.settlePlan(context.Background())
	return nil
}

// Read opens a conversation that may be in use, only to look at it.
func Read(places config.Places, id string) (*Record, error) {
	dir, id, err := find(places, id)
	if err != nil {
		return nil, err
	}
	records, warnings, err := dir.Read(id)
	if err != nil {
		return nil, explain(id, err)
	}
	r := &Record{Warnings: warnings, dir: dir, project: places.Project, dirs: places.Dirs, records: &agent.Memory{}, journal: journalOf(dir, places, id)}
	return r, errors.Join(r.records.Append(context.Background(), id, records...), r.openThread(id))
}

func (r *Record) openThread(id string) error {
	thread, err := agent.OpenThread(context.Background(), r.records, id)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.thread = thread
	}
	return err
}

// Thread returns the history and the state, as they are since the last rewind.
func (r *Record) Thread() *agent.Thread {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.thread
}

// Plan returns the plan as it is now.
func (r *Record) Plan() todo.Plan { return todo.Load(r.Thread()) }

func (r *Record) load() []agent.Record {
	records, _ := r.records.Load(context.Background(), r.ID()) // both kinds hold them in memory
	return records
}

// ID returns the id that resumes the conversation.
func (r *Record) ID() string { return r.Thread().ID() }

// Close unlocks the conversation.
func (r *Record) Close() error {
	if r.parent == nil {
		r.journal.Close()
	}
	if r.copies != nil {
		r.copies.Close()
	}
	if r.log == nil {
		return nil
	}
	return r.log.Close()
}
