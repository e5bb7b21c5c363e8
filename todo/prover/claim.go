package prover

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

// reader reads the changes that had been made by one state of the project, and keeps the first error.
type reader struct {
	ledger   *ledger.Ledger
	standing []int
	accepted map[string]int
	err      error
}

func newReader(l *ledger.Ledger, state ledger.State) *reader {
	return &reader{ledger: l, standing: within(l.Journal.Standing(), 0, state.Position), accepted: acceptedKey.Get(l.Thread)}
}

func within(indexes []int, from, to int) []int {
	return slices.DeleteFunc(slices.Clone(indexes), func(i int) bool { return i < from || i >= to })
}

func (r *reader) changes(indexes []int) (found []snapshot.Change) {
	if r.err == nil {
		found, r.err = r.ledger.Journal.Changes(indexes)
	}
	return found
}

func (r *reader) since(position int) []snapshot.Change {
	start, _ := slices.BinarySearch(r.standing, position)
	return r.changes(r.standing[start:])
}

// unacceptedSince leaves out the changes to tests that the user has taken for their own, and those
// that only put back a test that was doubted, though the weak one may fail on the right code.
func (r *reader) unacceptedSince(position int) []snapshot.Change {
	changes := slices.DeleteFunc(r.since(position), func(c snapshot.Change) bool { return r.accepted[c.Path] > 0 })
	for _, path := range slices.Sorted(maps.Keys(r.accepted)) {
		later := r.since(max(position, r.accepted[path]))
		changes = append(changes, slices.DeleteFunc(later, func(c snapshot.Change) bool { return c.Path != path })...)
	}
	doubted := doubtedKey.Get(r.ledger.Thread)
	return slices.DeleteFunc(changes, func(c snapshot.Change) bool { return slices.Contains(doubted, c.Reverse()) })
}

// claimOf returns the claim that the work of a step, or of the prompts from one on, makes check pass on state.
func claimOf(l *ledger.Ledger, point ledger.Point, check string, state ledger.State) (proof.Claim, error) {
	r, begin := newReader(l, state), l.Points.Start(point)
	work := l.Work.Between(begin, state.Position)
	if point.Step != 0 {
		work = within(l.Work.Entries(point), 0, state.Position)
	}
	claim := proof.Claim{Check: check, Now: state.Tree, Work: r.changes(work)}
	if len(work) > 0 {
		begin = min(begin, work[0])
		claim.Later = r.since(work[len(work)-1] + 1)
	}
	if point.Step != 0 {
		claim.Earlier = r.changes(within(r.standing, l.Points.PromptStart(begin), begin))
	}
	claim.Since = [][]snapshot.Change{r.unacceptedSince(begin)}
	if failed := l.Failures.Last(check); failed > begin {
		claim.Since = append(claim.Since, r.unacceptedSince(failed))
	}
	for entry, changes := range l.Failures.InMerges(work) {
		claim.Since = append(claim.Since, slices.DeleteFunc(changes, func(c snapshot.Change) bool { return r.accepted[c.Path] > entry }))
	}
	return claim, r.err
}

// PromptOf returns all that the prompts from one on had done by state.
func PromptOf(l *ledger.Ledger, firstPrompt int, state ledger.State) (proof.Prompt, error) {
	r, begin := newReader(l, state), l.Points.Start(ledger.Point{Prompt: firstPrompt})
	prompt := proof.Prompt{Now: state.Tree, Changes: r.since(begin), Unaccepted: r.unacceptedSince(begin)}
	return prompt, cmp.Or(state.Err, r.err)
}
