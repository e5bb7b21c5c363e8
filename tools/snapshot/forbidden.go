package snapshot

import (
	"context"
	"slices"
)

// TakeBackForbidden puts back, as a new entry, the files that a call's entry changed and that the call
// was forbidden to. The versions that it overwrites stay in the journal.
func (j *Journal) TakeBackForbidden(ctx context.Context, call Call, entry Entry) (Entry, error) {
	none := Entry{Index: -1}
	if call.Forbidden == nil || entry.Index < 0 {
		return none, nil
	}
	l, err := j.current()
	if err != nil {
		return none, err
	}
	records, err := l.from(entry.Index)
	if err != nil {
		return none, err
	}
	project, _ := j.project() // the entry was made in it
	var back []Change
	for _, c := range slices.DeleteFunc(records[0].all(), func(c change) bool { return c.Shared || !call.Forbidden(c.Path.under(project)) }) {
		back = append(back, Change{string(c.Path), c.After.content(), c.Before.content()})
	}
	if len(back) == 0 {
		return none, nil
	}
	return j.Apply(ctx, back, func(int) error { return nil })
}
