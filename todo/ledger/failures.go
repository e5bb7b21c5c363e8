package ledger

import (
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	// failedKey has, for each check, the journal's length when it last failed.
	failedKey Key[map[string]int] = "failed"
	mergesKey Key[[]merge]        = "merges"
)

// AnyTests stands for a command that runs tests, and is no step's check.
const AnyTests = ""

// merge has what a subagent changed in its copy after its check last failed there.
type merge struct {
	Entry        int               `json:"entry"`
	SinceFailure []snapshot.Change `json:"since_failure"`
}

// Failures knows when checks failed, since a test that is changed after that may have been changed to pass.
type Failures struct {
	thread  *agent.Thread
	journal *snapshot.Journal
}

// Note says that a check, or [AnyTests], has just failed.
func (f *Failures) Note(check string) error {
	position := f.journal.Len()
	return failedKey.Change(f.thread, func(positions map[string]int) map[string]int { return WithPosition(positions, position, check) })
}

// WithPosition sets names to a position of the journal, in a map that may be nil.
func WithPosition(positions map[string]int, position int, names ...string) map[string]int {
	if positions == nil {
		positions = map[string]int{}
	}
	for _, name := range names {
		positions[name] = position
	}
	return positions
}

// Last returns the journal's length when a check or other tests last failed, or 0.
func (f *Failures) Last(check string) int {
	positions := failedKey.Get(f.thread)
	return max(positions[check], positions[AnyTests])
}

// Latest is Last for whichever check.
func (f *Failures) Latest() (position int) {
	for _, at := range failedKey.Get(f.thread) {
		position = max(position, at)
	}
	return position
}

// NoteMerge keeps what a subagent changed after its last failure, for the entry that merged its work.
func (f *Failures) NoteMerge(entry int, sinceFailure []snapshot.Change) error {
	if len(sinceFailure) == 0 {
		return nil
	}
	return mergesKey.Change(f.thread, func(merges []merge) []merge { return append(merges, merge{entry, sinceFailure}) })
}

// InMerges returns that for each of entries that is such a merge.
func (f *Failures) InMerges(entries []int) map[int][]snapshot.Change {
	found := map[int][]snapshot.Change{}
	for _, m := range mergesKey.Get(f.thread) {
		if slices.Contains(entries, m.Entry) {
			found[m.Entry] = m.SinceFailure
		}
	}
	return found
}
