package record

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/copies"
)

// childMark parts a subagent's id from its parent's, with which it starts.
const childMark = "-"

// inCopyKey is set in the conversation of a subagent that worked in a copy, whose journal is not the project's.
const inCopyKey ledger.Key[bool] = "in-copy"

// Child returns a new record for a subagent that works in the same folder. Close it when done.
func (r *Record) Child() (*Record, error) {
	log := r.newChildLog()
	child, err := newRecord(r.dir, r.project, log.ID(), log, nil, nil)
	if err == nil {
		child.Ledger = r.Ledger
	}
	return child, err
}

// ChildIn returns a new record for a subagent that works in a copy. Close it when done.
func (r *Record) ChildIn(in *copies.Copy) (*Record, error) {
	log := r.newChildLog()
	child, err := newRecord(r.dir, r.project, log.ID(), log, in.Journal(log.ID()), nil)
	if err != nil {
		return nil, err
	}
	child.Ledger.Tracker.Quiet = true
	return child, inCopyKey.Set(child.Thread, true)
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
