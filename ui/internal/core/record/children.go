package record

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/history"
)

// childMark parts a subagent's id from its parent's, with which it starts.
const childMark = "-"

// Child returns a new record for a subagent that works in the same folder. Close it when done.
func (r *Record) Child() (*Record, error) {
	log := r.dir.NewNamed(r.ID() + childMark + strings.ToLower(rand.Text()[:6]))
	child := &Record{dir: r.dir, records: log, log: log, journal: r.journal, parent: r}
	return child, child.openThread(log.ID())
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
