package proof

import (
	"context"
	"errors"
	"sync"

	"github.com/cairn/cairn/tools/snapshot"
)

// ErrUnsteady means that the project was in use during a run that failed, which may be why it did.
var ErrUnsteady = errors.New("the project was in use meanwhile")

var errFailsInCopy = errors.New("the check fails in a copy of the project, even with the work")

type run struct {
	check   string
	version uint64
	inCopy  bool
}

// memory has whether each run that was seen passed.
type memory struct {
	mu     sync.Mutex
	passed map[run]bool
}

func (m *memory) note(r run, passed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.passed == nil {
		m.passed = map[run]bool{}
	}
	m.passed[r] = passed
}

func (m *memory) recall(r run) (passed, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	passed, known = m.passed[r]
	return passed, known
}

// Saw notes a run of a check in the project itself, which need not then be made in a copy.
func (j *Judge) Saw(check string, tree snapshot.Tree, passed bool) {
	j.seen.note(run{check, tree.Version(), false}, passed)
}

// Forget drops the runs that were seen, after a command that may have changed what no snapshot holds.
func (j *Judge) Forget() {
	j.seen.mu.Lock()
	defer j.seen.mu.Unlock()
	clear(j.seen.passed)
}

// fails reports whether the claim's check fails on a variant of the project. A failure in a copy
// counts only if the check passes there on the project as it is.
func (j *Judge) fails(ctx context.Context, claim Claim, variant snapshot.Tree) (bool, error) {
	if variant.Version() == claim.Now.Version() {
		return false, nil
	}
	if passed, known := j.seen.recall(run{claim.Check, variant.Version(), false}); known {
		return !passed, nil
	}
	if passed, err := j.tryOnce(ctx, claim.Check, variant); passed || err != nil {
		return false, err
	}
	passed, err := j.tryOnce(ctx, claim.Check, claim.Now)
	if err == nil && !passed {
		err = errFailsInCopy
	}
	return err == nil, err
}

func (j *Judge) tryOnce(ctx context.Context, check string, tree snapshot.Tree) (passed bool, err error) {
	r := run{check, tree.Version(), true}
	if passed, known := j.seen.recall(r); known {
		return passed, nil
	}
	if passed, err = j.Try(ctx, check, tree); err == nil {
		j.seen.note(r, passed)
	}
	return passed, err
}
