package record

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/tools/snapshot"
)

// childMark parts a subagent's id from its parent's, with which it starts.
const childMark = "-"

// Child returns a new record for a subagent that works in the same folder. Close it when done.
func (r *Record) Child() (*Record, error) {
	log := r.newChildLog()
	child := &Record{dir: r.dir, records: log, log: log, journal: r.journal, parent: r}
	return child, child.openThread(log.ID())
}

// inCopyKey is set in the conversation of a subagent that worked in a copy, whose journal is not the project's.
const inCopyKey = "in-copy"

// Copy returns a copy of the project that holds tree. Release it when done.
func (r *Record) Copy(ctx context.Context, tree snapshot.Tree) (*snapshot.Copy, error) {
	return r.copies.Take(ctx, tree)
}

// ChildIn returns a new record for a subagent that works in a copy. Close it when done.
func (r *Record) ChildIn(in *snapshot.Copy) (*Record, error) {
	log := r.newChildLog()
	child := &Record{dir: r.dir, project: r.project, records: log, log: log, journal: in.Journal(log.ID()), inCopy: true}
	if err := child.openThread(log.ID()); err != nil {
		return nil, err
	}
	return child, child.Thread().Save(inCopyKey, true)
}

func (r *Record) newChildLog() *history.Conversation {
	return r.dir.NewNamed(r.ID() + childMark + strings.ToLower(rand.Text()[:6]))
}

// Children returns the conversations of its subagents, newest first.
func (r *Record) Children() ([]history.Info, error) { return childrenOf(r.dir, r.ID()) }

func childrenOf(dir history.Dir, id string) ([]history.Info, error) {
	all, err := dir.List()
	return slices.DeleteFunc(all, func(c history.Info) bool { return !strings.HasPrefix(c.ID, id+childMark) }), err
}

func listLeads(dir history.Dir) ([]history.Info, error) {
	all, err := dir.List()
	return slices.DeleteFunc(all, func(c history.Info) bool { return strings.Contains(c.ID, childMark) }), err
}
