package record

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	// unseenKey counts the calls, checks apart, that may have changed what no snapshot holds.
	unseenKey = "unseen"
	// versionedKey holds the added folders that the versions of checks take in. Older conversations
	// lack it, since their versions counted entries.
	versionedKey = "versioned"
)

// State is the project at one moment.
type State struct {
	Tree snapshot.Tree
	// Version differs whenever the files do, whoever changed them.
	Version int
	// Err is why there is no Tree. Version then knows only of the conversation's own calls.
	Err error
}

// uncovered sums up what file tools have changed where no tree looks, such as in ignored files.
type uncovered struct {
	mu sync.Mutex
	// entries is how much of the journal is in sum.
	entries int
	sum     uint64
}

// Look returns the project as it is now.
func (r *Record) Look(ctx context.Context) State {
	if r.parent != nil {
		return r.parent.Look(ctx)
	}
	tree, err := r.journal.Snapshot(ctx)
	if err != nil {
		entries := r.journal.Len()
		r.mu.Lock()
		defer r.mu.Unlock()
		return State{Version: entries + r.untracked<<20, Err: err}
	}
	var unseen uint64
	r.Thread().Load(unseenKey, &unseen)
	const bitsLost = 12                                                                              // so that any reader of JSON holds it exactly
	return State{Tree: tree, Version: int((tree.Version()^r.uncoveredSum(tree))>>bitsLost + unseen)} //nolint:gosec // it has 52 bits
}

// uncoveredSum is equal whenever those files are, since a change and its reverse cancel out.
func (r *Record) uncoveredSum(tree snapshot.Tree) uint64 {
	u := &r.uncovered
	u.mu.Lock()
	defer u.mu.Unlock()
	for end := r.journal.Len(); u.entries < end; u.entries++ {
		changes, _ := r.journal.Changes([]int{u.entries}) // one that was pruned is long past
		for _, c := range changes {
			if _, covered := tree.At(c.Path); !covered {
				u.sum ^= digest(c.Path, c.Before) ^ digest(c.Path, c.After)
			}
		}
	}
	return u.sum
}

func digest(path string, content snapshot.Content) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, path, content)
	return hash.Sum64()
}

// Version is that of Look, for a check to pass at.
func (r *Record) Version(ctx context.Context) int {
	if !r.versionsCompare() {
		_ = r.Thread().Save(versionedKey, append([]string{}, r.dirs...)) // if the disk is full, the plan's own record says so
	}
	return r.Look(ctx).Version
}

func (r *Record) versionsCompare() bool {
	var dirs []string
	return r.Thread().Load(versionedKey, &dirs) && slices.Equal(dirs, r.dirs)
}

func (r *Record) countUnseen(ctx context.Context) {
	if !isCheck(ctx) {
		var unseen int
		_ = r.Thread().Update(unseenKey, &unseen, func() error { unseen++; return nil }) // as in Version
	}
}

// Refresh takes verified from the steps whose files have changed since their checks passed, and
// gives it back if they are as they were. It reports whether the plan changed.
func (r *Record) Refresh(ctx context.Context) bool {
	hasPassed := func(s todo.Step) bool { return s.Verified || s.Stale }
	if r.Thread().Load(inCopyKey, new(bool)) || !slices.ContainsFunc(r.Plan().Steps, hasPassed) || !r.versionsCompare() {
		return false
	}
	state := r.Look(ctx)
	return state.Err == nil && r.amendPlan(func(p *todo.Plan) { p.MarkStale(state.Version) })
}

// EndWork takes the marks of subagents and proofs off the plan, since none is at work. It reports whether there were any.
func (r *Record) EndWork() bool { return r.amendPlan((*todo.Plan).EndWork) }

// amendPlan stores the plan only if amend changes its steps.
func (r *Record) amendPlan(amend func(*todo.Plan)) (changed bool) {
	trial := r.Plan()
	before := slices.Clone(trial.Steps)
	amend(&trial)
	if slices.Equal(before, trial.Steps) {
		return false
	}
	_, err := todo.Edit(r.Thread(), func(p *todo.Plan) error { amend(p); return nil })
	return err == nil
}

// settlePlan makes a plan that was stored earlier true of the present.
func (r *Record) settlePlan(ctx context.Context) {
	r.EndWork()
	r.Refresh(ctx)
}
