package record

import (
	"context"
	"slices"

	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	// byChecksKey holds the journal entries that checks made, which are nobody's work.
	byChecksKey = "by-checks"
	// failedKey holds, for each check, the journal's length when it last failed.
	failedKey = "failed"
	// acceptedKey holds, for each test file, the journal's length when the user accepted its changes.
	acceptedKey = "accepted"
	// doubtedKey holds every change to a test that has been doubted and not accepted.
	doubtedKey = "doubted"
)

type (
	checkKey struct{}
	stepKey  struct{}
)

// AsCheck marks the calls made with the context as runs of a check.
func AsCheck(ctx context.Context) context.Context { return context.WithValue(ctx, checkKey{}, true) }

func isCheck(ctx context.Context) bool { return ctx.Value(checkKey{}) != nil }

// ForStep has the changes of the calls made with the context count towards a step, and not the current one.
func ForStep(ctx context.Context, step int) context.Context {
	return context.WithValue(ctx, stepKey{}, step)
}

// Files returns the store that holds the contents of changes.
func (r *Record) Files() *snapshot.Store { return r.journal.Files() }

// NoteFailure remembers that a check has just failed.
func (r *Record) NoteFailure(check string) error { return r.notePosition(failedKey, check) }

func (r *Record) notePosition(key string, names ...string) error {
	positions := map[string]int{}
	return r.Thread().Update(key, &positions, func() error {
		for _, name := range names {
			positions[name] = r.journal.Len()
		}
		return nil
	})
}

func (r *Record) positions(key string) (positions map[string]int) {
	r.Thread().Load(key, &positions)
	return positions
}

func (r *Record) spans(key string) (s spans) {
	r.Thread().Load(key, &s)
	return s
}

// share is which of the standing entries are a step's, or a run's.
type share struct {
	standing []int
	// begin is where it began, and promptBegin where the prompt before that did.
	begin, promptBegin int
	// work are its entries that no check made.
	work []int
	// unplanned are those of its prompt that came before it and belong to no step.
	unplanned []int
}

// shareOf takes a prompt together with all that follow it.
func (r *Record) shareOf(p Point) share {
	s := share{standing: r.journal.Standing(), begin: r.journal.Len()}
	var planned spans
	found := false
	for _, mark := range r.Marks() {
		switch {
		case mark.Point == p:
			s.begin, found = mark.Journal, true
		case mark.Prompt == 0:
			planned = append(planned, r.spans(changesKey(mark.Point))...)
		case !found:
			s.promptBegin = mark.Journal
		}
	}
	owned, byChecks := r.spans(changesKey(p)), r.spans(byChecksKey)
	for _, i := range s.standing {
		switch {
		case byChecks.has(i):
		case owned.has(i), p.Prompt != 0 && i >= s.begin:
			s.work = append(s.work, i)
		case p.Step != 0 && i >= s.promptBegin && i < s.begin && !planned.has(i):
			s.unplanned = append(s.unplanned, i)
		}
	}
	return s
}

func pick(indexes []int, wanted func(int) bool) []int {
	return slices.DeleteFunc(slices.Clone(indexes), func(i int) bool { return !wanted(i) })
}

// Claim returns the claim that the work of a step, or of the prompts from one on, makes check pass on now.
func (r *Record) Claim(p Point, check string, now snapshot.Tree) (claim proof.Claim, err error) {
	s := r.shareOf(p)
	changes := func(indexes []int) (found []snapshot.Change) {
		if err == nil {
			found, err = r.journal.Changes(indexes)
		}
		return found
	}
	from := func(position int) []int { return pick(s.standing, func(i int) bool { return i >= position }) }
	claim = proof.Claim{Check: check, Now: now, Work: changes(s.work)}
	if len(s.work) > 0 {
		claim.Later = changes(from(s.work[len(s.work)-1] + 1))
	}
	if p.Step != 0 {
		claim.Earlier = changes(pick(s.standing, func(i int) bool { return i >= s.promptBegin && i < s.begin }))
	}
	stretches := [][]int{slices.Concat(s.unplanned, from(s.begin))}
	if failed, known := r.positions(failedKey)[check]; known && failed > s.begin {
		stretches = append(stretches, from(failed))
	}
	accepted := r.positions(acceptedKey)
	for _, indexes := range stretches {
		since := slices.DeleteFunc(changes(indexes), func(c snapshot.Change) bool { return accepted[c.Path] > 0 })
		for path, position := range accepted {
			later := changes(pick(indexes, func(i int) bool { return i >= position }))
			since = append(since, slices.DeleteFunc(later, func(c snapshot.Change) bool { return c.Path != path })...)
		}
		claim.Since = append(claim.Since, since)
	}
	for _, merged := range r.merges() {
		if slices.Contains(s.work, merged.Entry) {
			claim.Since = append(claim.Since, slices.DeleteFunc(merged.SinceFailure, func(c snapshot.Change) bool { return accepted[c.Path] > merged.Entry }))
		}
	}
	// To put a weakened test back is no cause for doubt, though the weak one may fail on the right code.
	var doubted []snapshot.Change
	r.Thread().Load(doubtedKey, &doubted)
	for i, since := range claim.Since {
		claim.Since[i] = slices.DeleteFunc(since, func(c snapshot.Change) bool { return slices.Contains(doubted, c.Reverse()) })
	}
	return claim, err
}
