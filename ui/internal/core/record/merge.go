package record

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	// deliveriesKey holds the work that has passed in a copy, until its merge is settled.
	deliveriesKey = "deliveries"
	// mergesKey holds what proofs need to know of the work that was merged.
	mergesKey = "merges"
)

// Delivery is what a subagent did in its copy of the project.
type Delivery struct {
	// Step is 0 for the whole prompt.
	Step    int               `json:"step"`
	Child   string            `json:"child"`
	Changes []snapshot.Change `json:"changes"`
	// SinceFailure is what it changed after its check last failed.
	SinceFailure []snapshot.Change `json:"since_failure,omitempty"`
	// LeftOut names what it changed that cannot be merged, being ignored or too large.
	LeftOut []string `json:"left_out,omitempty"`
	// Entry is set once its merge has begun, to the index that this gets in the journal.
	Entry *int `json:"entry,omitempty"`
}

type merge struct {
	Entry        int               `json:"entry"`
	SinceFailure []snapshot.Change `json:"since_failure"`
}

func (r *Record) merges() (merges []merge) {
	r.Thread().Load(mergesKey, &merges)
	return merges
}

// Delivery returns what a subagent's conversation has changed in its copy since base, and the copy
// as it is now. What only its checks made is left out.
func (r *Record) Delivery(ctx context.Context, base snapshot.Tree, check string) (d Delivery, now snapshot.Tree, err error) {
	if now, err = r.journal.Snapshot(ctx); err != nil {
		return d, now, err
	}
	d.Child = r.ID()
	d.Changes, d.LeftOut = now.Since(base)
	all, byChecks := r.journal.Standing(), r.spans(byChecksKey)
	worked, workErr := r.journal.Changes(pick(all, func(i int) bool { return !byChecks.has(i) }))
	checked, checkErr := r.journal.Changes(pick(all, byChecks.has))
	onlyChecks := map[string]bool{}
	for _, c := range checked {
		onlyChecks[c.Path] = true
	}
	for _, c := range worked {
		delete(onlyChecks, c.Path)
		if _, covered := now.At(c.Path); !covered && filepath.IsLocal(c.Path) { // a file tool wrote an ignored file
			d.Changes = append(d.Changes, c)
			d.LeftOut = slices.DeleteFunc(d.LeftOut, func(path string) bool { return path == c.Path })
		}
	}
	d.Changes = slices.DeleteFunc(d.Changes, func(c snapshot.Change) bool { return onlyChecks[c.Path] })
	madeByChecks := r.journal.Skipped(pick(all, byChecks.has))
	d.LeftOut = slices.DeleteFunc(d.LeftOut, func(path string) bool { return slices.Contains(madeByChecks, path) })
	if failed, known := r.positions(failedKey)[check]; known {
		d.SinceFailure, err = r.journal.Changes(pick(all, func(i int) bool { return i >= failed }))
	}
	return d, now, errors.Join(err, workErr, checkErr)
}

// Unsettled returns the work that has passed in a copy, and has been neither merged nor turned down.
func (r *Record) Unsettled() (waiting []Delivery) {
	r.Thread().Load(deliveriesKey, &waiting)
	return waiting
}

// Deliver stores work that has passed, so that a kill before its merge does not lose it.
func (r *Record) Deliver(d Delivery) error { return r.replaceDelivery(d.Child, d) }

// Settle forgets a delivery.
func (r *Record) Settle(d Delivery) error { return r.replaceDelivery(d.Child) }

func (r *Record) replaceDelivery(child string, with ...Delivery) error {
	var waiting []Delivery
	return r.Thread().Update(deliveriesKey, &waiting, func() error {
		waiting = append(slices.DeleteFunc(waiting, func(d Delivery) bool { return d.Child == child }), with...)
		return nil
	})
}

// Merge makes a delivery's changes in the project, as one entry of its step, or changes nothing.
func (r *Record) Merge(ctx context.Context, run *agent.Run, d Delivery) (snapshot.Entry, error) {
	entry, err := r.journal.Merge(ctx, d.Changes, func(index int) error {
		d.Entry = &index
		return errors.Join(r.markMerge(d.Step), r.Deliver(d))
	})
	if err != nil || entry.Index < 0 {
		return entry, err
	}
	return entry, errors.Join(r.own(ctx, run, entry, d.Step), r.noteMerge(d))
}

// markMerge has a step begin at its merge, so that a rewind to it keeps the steps that were merged before.
func (r *Record) markMerge(id int) error {
	point := Point{Step: id}
	if id == 0 || len(r.shareOf(point).work) > 0 {
		return nil
	}
	return r.Thread().Save(point.key(), Mark{Point: point, Label: todo.Load(r.Thread()).Step(id).Content, Journal: r.journal.Len()})
}

func (r *Record) noteMerge(d Delivery) error {
	if len(d.SinceFailure) == 0 {
		return nil
	}
	return r.Thread().Save(mergesKey, append(r.merges(), merge{*d.Entry, d.SinceFailure}))
}

// Unmerge takes back a step's merge, with what its check has made since.
func (r *Record) Unmerge(ctx context.Context, run *agent.Run, step, merged int) error {
	byChecks := r.spans(byChecksKey)
	changes, err := r.journal.Changes(pick(r.journal.Standing(), func(i int) bool { return i == merged || i > merged && byChecks.has(i) }))
	if err != nil {
		return err
	}
	for i, c := range changes {
		changes[i] = c.Reverse()
	}
	entry, err := r.journal.Merge(ctx, changes, func(int) error { return nil })
	if err != nil || entry.Index < 0 {
		return err
	}
	return r.own(ctx, run, entry, step)
}

// adoptMerge gives a step the entry of its merge, if a kill came between the two.
func (r *Record) adoptMerge() (err error) {
	for _, d := range r.Unsettled() {
		if d.Entry == nil {
			continue
		}
		if *d.Entry < r.journal.Len() && !r.spans(changesKey(Point{Prompt: r.Prompts()})).has(*d.Entry) {
			err = errors.Join(err, r.assign(*d.Entry, changesKey(Point{Step: d.Step}), changesKey(Point{Prompt: r.Prompts()})), r.noteMerge(d))
		} else if *d.Entry >= r.journal.Len() {
			d.Entry = nil
			err = errors.Join(err, r.Deliver(d))
		}
	}
	return err
}
