// Package record is what is stored of one conversation: its log and its journal of changes to files.
// It opens, lists, replays, rewinds and deletes them. What they say of each step is in its ledger.
package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/todo/prover"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
)

// Latest stands for the id of a project's newest conversation.
const Latest = "latest"

// ErrNone means that the conversation asked for does not exist.
var ErrNone = errors.New("this folder has no conversation")

// Record is safe for concurrent use, except that its [Rewinder] needs it idle.
type Record struct {
	// Warnings tell of damage that was found on opening.
	Warnings []string
	// Thread is the history and the state, as they are since the last rewind.
	Thread *agent.Thread
	// Ledger is the parent's for a subagent that works in its parent's folder.
	Ledger *ledger.Ledger
	Costs  *Costs
	// Copies is nil for a subagent, and for a record that was opened only to be read.
	Copies *copies.Lender

	dir     history.Dir
	project string
	records agent.Checkpointer
	log     *history.Conversation // nil if it was opened only to be read
	direct  directCalls
}

// newRecord takes the journal over, if there is one.
func newRecord(dir history.Dir, project, id string, records agent.Checkpointer, journal *snapshot.Journal, dirs []string) (*Record, error) {
	thread, err := agent.OpenThread(context.Background(), records, id)
	if err != nil {
		return nil, err
	}
	r := &Record{Thread: thread, Costs: &Costs{thread: thread}, dir: dir, project: project, records: records}
	r.log, _ = records.(*history.Conversation)
	if journal != nil {
		r.Ledger = ledger.New(thread, journal, dirs)
	}
	return r, nil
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
	all, err := listLeads(dir)
	for i := range all {
		all[i].Title = cmp.Or(nameOf(dir, all[i].ID), all[i].Title)
	}
	return all, err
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
		return notice.New("conversation %s: %w", id, history.ErrLocked)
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
	r, err := newRecord(dir, places.Project, log.ID(), log, journalOf(dir, places, log.ID()), places.Dirs)
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	r.Warnings = log.Warnings()
	r.Copies = copies.New(r.Ledger.Journal, places.CopiesDir())
	if fork && id != "" {
		source := journalOf(dir, places, id)
		err = source.Fork(log.ID())
		source.Close()
	}
	if err == nil {
		err = r.resume()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// resume makes a stored conversation fit to go on with.
func (r *Record) resume() error {
	if inCopyKey.Get(r.Thread) {
		return notice.New("%s worked in a copy of the project that is gone. It can be read with cairn show and cairn diff", r.ID())
	}
	if err := errors.Join(r.Rewinder().clearUp(), parallel.Recover(r.Ledger)); err != nil {
		return err
	}
	r.Refresh(context.Background())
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
	memory := &agent.Memory{}
	if err := memory.Append(context.Background(), id, records...); err != nil {
		return nil, err
	}
	r, err := newRecord(dir, places.Project, id, memory, journalOf(dir, places, id), places.Dirs)
	if err == nil {
		r.Warnings = warnings
	}
	return r, err
}

// ID returns the id that resumes the conversation.
func (r *Record) ID() string { return r.Thread.ID() }

// Path returns the file that holds the conversation, once anything is stored.
func (r *Record) Path() string { return r.dir.Path(r.ID()) }

// Plan returns the plan as it is now.
func (r *Record) Plan() todo.Plan { return todo.Load(r.Thread) }

// Plans returns the last state of each plan that the conversation has had, oldest first.
func (r *Record) Plans() [][]todo.Step { return prover.Plans(r.Thread, r.load()) }

// Marks returns the points that can be rewound to, oldest first.
func (r *Record) Marks() []ledger.Mark { return ledger.Marks(r.load()) }

func (r *Record) load() []agent.Record {
	records, _ := r.records.Load(context.Background(), r.ID()) // both kinds hold them in memory
	return records
}

// EditPlan is the user's edit of the plan, during a run too.
func (r *Record) EditPlan(change func(*todo.Plan) error) error {
	plan, err := todo.Edit(r.Thread, change)
	if err == nil {
		r.Ledger.Follow(plan)
		r.Costs.follow(plan.Steps)
	}
	return err
}

// Refresh makes a plan that was stored earlier true of the present: nobody is at work on it, and its files may have changed.
func (r *Record) Refresh(ctx context.Context) {
	_, _, _ = todo.Amend(r.Thread, func(p *todo.Plan) { // if the disk is full, the next record says so
		p.EndDelegations()
		p.EndProving()
	})
	if !inCopyKey.Get(r.Thread) {
		r.Ledger.Versions.Refresh(ctx)
	}
}

// Close unlocks the conversation.
func (r *Record) Close() error {
	if r.Ledger.Thread == r.Thread {
		_ = r.Ledger.Journal.CatchUp(context.Background()) // a project that cannot be scanned has been reported
		r.Ledger.Journal.Close()
	}
	if r.Copies != nil {
		r.Copies.Close()
	}
	if r.log == nil {
		return nil
	}
	return r.log.Close()
}
