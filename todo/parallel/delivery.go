package parallel

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/snapshot"
)

// Delivery is what a subagent did in its copy of the project.
type Delivery struct {
	// Step is 0 for the whole prompt.
	Step    int               `json:"step"`
	Child   string            `json:"child"`
	Changes []snapshot.Change `json:"changes"`
	// Base is the version of the project that the copy was made of.
	Base int `json:"base,omitempty"`
	// SinceFailure is what it changed after its check last failed.
	SinceFailure []snapshot.Change `json:"since_failure,omitempty"`
	// LeftOut names the ignored things that it changed, and that are not merged.
	LeftOut []string `json:"left_out,omitempty"`
	// Entry is set once its merge has begun, to the index that this gets in the journal.
	Entry *int `json:"entry,omitempty"`

	// tree is the copy as the subagent left it. A delivery that was stored has none.
	tree snapshot.Tree
}

// Deliver returns what a copy's own ledger has seen change since the copy held start. What only its checks
// made is left out. If the rest cannot be merged whole, it comes with an error that says why.
func Deliver(ctx context.Context, in *ledger.Ledger, start snapshot.Tree, check string) (d Delivery, err error) {
	if d.tree, err = in.Journal.Snapshot(ctx); err != nil {
		return d, err
	}
	d.Child = in.Thread.ID()
	end := in.Journal.Len()
	worked, workErr := in.Journal.Changes(in.Work.Between(0, end))
	checked, checkErr := in.Journal.Changes(in.Work.ByChecks())
	onlyByChecks := pathsOnlyIn(checked, in.Journal.Skipped(in.Work.ByChecks()), worked, in.Journal.Skipped(in.Work.Between(0, end)))
	byChecks := func(path string) bool { return onlyByChecks[path] }

	difference := d.tree.Since(start)
	d.Changes = slices.DeleteFunc(difference.Changes, func(c snapshot.Change) bool { return byChecks(c.Path) })
	created := slices.DeleteFunc(difference.NewIgnored, byChecks)
	d.addIgnored(in.Journal, created, worked)
	unmerged := slices.Concat(d.LeftOut, difference.GoneIgnored, in.Journal.Skipped(in.Work.Between(0, end)))
	unmerged = slices.DeleteFunc(unmerged, func(name string) bool {
		refused := slices.Contains(difference.Unsaved, name) || path.Base(name) == ".git"
		return refused || byChecks(name) || d.changes(name)
	})
	d.LeftOut = slices.Compact(slices.Sorted(slices.Values(unmerged)))
	if failed := in.Failures.Last(check); failed > 0 {
		d.SinceFailure, err = in.Journal.Changes(in.Work.Between(failed, end))
	}
	return d, errors.Join(err, workErr, checkErr, notWhole(slices.DeleteFunc(difference.Unsaved, byChecks), created))
}

// pathsOnlyIn returns the paths of some changes and names that are not among others.
func pathsOnlyIn(changes []snapshot.Change, names []string, otherChanges []snapshot.Change, otherNames []string) map[string]bool {
	only := map[string]bool{}
	for _, c := range changes {
		only[c.Path] = true
	}
	for _, name := range names {
		only[name] = true
	}
	for _, c := range otherChanges {
		delete(only, c.Path)
	}
	for _, name := range otherNames {
		delete(only, name)
	}
	return only
}

// addIgnored adds the ignored things that are new and small, and those whose changes the journal has.
func (d *Delivery) addIgnored(journal *snapshot.Journal, created []string, worked []snapshot.Change) {
	for _, name := range created {
		if changes, small := journal.Creation(name); small {
			d.Changes = append(d.Changes, changes...)
		} else {
			d.LeftOut = append(d.LeftOut, name)
		}
	}
	for _, c := range worked {
		if _, covered := d.tree.At(c.Path); !covered && filepath.IsLocal(c.Path) && !d.changes(c.Path) {
			d.Changes = append(d.Changes, c)
		}
	}
}

func (d *Delivery) changes(path string) bool {
	return slices.ContainsFunc(d.Changes, func(c snapshot.Change) bool { return c.Path == path })
}

func notWhole(unsaved, createdIgnored []string) error {
	if len(unsaved) > 0 {
		return notice.New("it changed %s, which is over %d MB and cannot be merged. Do this step in the project itself", strings.Join(unsaved, ", "), snapshot.MaxFileSize>>20)
	}
	for _, name := range createdIgnored {
		if path.Base(name) == ".git" {
			return notice.New("it made %s a repository, which cannot be merged. Do this step in the project itself", path.Dir(name))
		}
	}
	return nil
}

// pendingKey has the work that has passed in a copy, until it is merged or turned down.
const pendingKey ledger.Key[[]Delivery] = "deliveries"

// Pending returns the work in a thread that has passed in a copy, and has been neither merged nor turned down.
func Pending(thread *agent.Thread) []Delivery { return pendingKey.Get(thread) }

// addPending stores a delivery, so that a kill before its merge does not lose it.
func addPending(thread *agent.Thread, d Delivery) error {
	return pendingKey.Change(thread, func(pending []Delivery) []Delivery { return append(without(pending, d), d) })
}

// RemovePending forgets a delivery.
func RemovePending(thread *agent.Thread, d Delivery) error {
	return pendingKey.Change(thread, func(pending []Delivery) []Delivery { return without(pending, d) })
}

func without(pending []Delivery, d Delivery) []Delivery {
	return slices.DeleteFunc(pending, func(other Delivery) bool { return other.Child == d.Child })
}
