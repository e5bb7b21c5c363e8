// Package ledger knows which step and which prompt changed what, and where each of them began.
// It keeps that in a thread, so a rewind of the thread takes it back too.
package ledger

import (
	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

// Ledger is one conversation's. All its parts are safe for concurrent use.
type Ledger struct {
	Thread  *agent.Thread
	Journal *snapshot.Journal

	Points   *Points
	Tracker  *Tracker
	Work     *Work
	Versions *Versions
	Failures *Failures
}

// New returns the ledger in thread, of the changes in journal. dirs are the folders beside the project that the journal watches.
func New(thread *agent.Thread, journal *snapshot.Journal, dirs []string) *Ledger {
	l := &Ledger{Thread: thread, Journal: journal}
	l.Points = &Points{thread: thread, journal: journal}
	l.Work = &Work{thread: thread, journal: journal, points: l.Points}
	l.Versions = &Versions{thread: thread, journal: journal, dirs: dirs}
	l.Failures = &Failures{thread: thread, journal: journal}
	l.Tracker = &Tracker{ledger: l}
	return l
}

// Plan returns the plan as it is now.
func (l *Ledger) Plan() todo.Plan { return todo.Load(l.Thread) }

// Files returns the store that holds the contents of changes.
func (l *Ledger) Files() *snapshot.Store { return l.Journal.Files() }

// Follow must hear of each change of the plan at once. Changes to files count towards its step in progress.
func (l *Ledger) Follow(plan todo.Plan) {
	l.Points.follow(plan)
	if step := plan.Current().ID; step != 0 {
		_ = l.Work.Adopt(step) // if the disk is full, the plan's own record has said so
	}
}
