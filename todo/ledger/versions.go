package ledger

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	// unseenKey counts the calls, checks apart, that may have changed what no snapshot holds.
	unseenKey Key[uint64] = "unseen"
	// versionedKey holds the added folders that the versions of checks take in. Older conversations
	// lack it, since their versions counted entries.
	versionedKey Key[[]string] = "versioned"
)

// State is the project at one moment.
type State struct {
	Tree snapshot.Tree
	// Version differs whenever the files do, whoever changed them.
	Version int
	// Position is how many entries the journal had.
	Position int
	// Err is why there is no Tree. Version then knows only of the conversation's own calls.
	Err error
}

// IsZero reports a project that has not been looked at.
func (s State) IsZero() bool { return s.Version == 0 && s.Err == nil }

// Versions tells whether the files are still those that a check passed on.
type Versions struct {
	thread  *agent.Thread
	journal *snapshot.Journal
	dirs    []string

	mu sync.Mutex // guards all below
	// uncovered sums up what the first summed entries have changed where no tree looks, such as in ignored files.
	uncovered uint64
	summed    int
	// untracked counts the calls whose changes the journal may lack.
	untracked int
	last      State
}

// Look returns the project as it is now.
func (v *Versions) Look(ctx context.Context) State {
	tree, err := v.journal.Snapshot(ctx)
	state := State{Tree: tree, Position: v.journal.Len(), Err: err}
	v.mu.Lock()
	defer v.mu.Unlock()
	if err != nil {
		state.Version = state.Position + v.untracked<<20
	} else {
		const bitsLost = 12 // so that any reader of JSON holds it exactly
		v.sumUncovered(state)
		state.Version = int((tree.Version()^v.uncovered)>>bitsLost + unseenKey.Get(v.thread)) //nolint:gosec // it has 52 bits
	}
	v.last = state
	return state
}

// Last returns what the latest look found, which costs no scan.
func (v *Versions) Last() State {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.last
}

// sumUncovered gives the same sum whenever those files are the same, since a change and its reverse cancel out.
func (v *Versions) sumUncovered(state State) {
	for ; v.summed < state.Position; v.summed++ {
		changes, _ := v.journal.Changes([]int{v.summed}) // one that was pruned is long past
		for _, c := range changes {
			if _, covered := state.Tree.At(c.Path); !covered {
				v.uncovered ^= digest(c.Path, c.Before) ^ digest(c.Path, c.After)
			}
		}
	}
}

// digest is a number for what is at a path. Those of many files are summed by XOR.
func digest(path string, content snapshot.Content) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, path, content)
	return hash.Sum64()
}

// LookForCheck is Look for a version that a check is to pass at.
func (v *Versions) LookForCheck(ctx context.Context) State {
	if !v.compare() {
		_ = versionedKey.Set(v.thread, append([]string{}, v.dirs...)) // if the disk is full, the plan's own record says so
	}
	return v.Look(ctx)
}

// compare reports whether the versions in the plan were made as those of Look are.
func (v *Versions) compare() bool {
	dirs, found := versionedKey.Find(v.thread)
	return found && slices.Equal(dirs, v.dirs)
}

func (v *Versions) countUnseen(byCheck bool) {
	if !byCheck {
		_ = unseenKey.Change(v.thread, func(n uint64) uint64 { return n + 1 }) // as in LookForCheck
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.untracked++
}

// Refresh takes verified from the steps whose files have changed since their checks passed, and
// gives it back if they are as they were. It returns the plan if that has changed it.
func (v *Versions) Refresh(ctx context.Context) (plan todo.Plan, changed bool) {
	hasPassed := func(s todo.Step) bool { return s.Verified || s.Stale }
	if !slices.ContainsFunc(todo.Load(v.thread).Steps, hasPassed) || !v.compare() {
		return plan, false
	}
	state := v.Look(ctx)
	if state.Err != nil {
		return plan, false
	}
	plan, changed, _ = todo.Amend(v.thread, func(p *todo.Plan) { p.MarkStale(state.Version) }) // as in LookForCheck
	return plan, changed
}
