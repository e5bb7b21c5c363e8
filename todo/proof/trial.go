package proof

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cairn/cairn/tools/snapshot"
)

// Trial is how one run of a check in a copy went.
type Trial struct {
	Passed bool
	// TimedOut means that it was stopped, which shows nothing.
	TimedOut bool
	Output   string
	// Wrote are the files of the project that the run itself changed.
	Wrote []string
	// Elsewhere is set if the copy did not lie at the project's own path, so that the check may have read the real files.
	Elsewhere bool
	// Took is filled in by the judge.
	Took time.Duration
}

// Try runs a check in a copy that holds tree. An error means that the run shows nothing, and says why.
type Try func(ctx context.Context, check string, tree snapshot.Tree) (Trial, error)

// ErrTimedOut is the error for a run that was stopped.
var ErrTimedOut = errors.New("the check ran out of time in a copy of the project")

var (
	errFailsInCopy = errors.New("the check fails in a copy of the project, even with the work")
	errFlaky       = errors.New("the check failed and then passed on the same files")
)

type trialKey struct {
	check   string
	version uint64
	// again marks the run that repeats a failure.
	again bool
}

// trials remembers the runs that have been made, so that none is made twice.
type trials struct {
	mu   sync.Mutex // guards made
	made map[trialKey]Trial
}

// Forget drops the runs that were made, after a command that may have changed what no tree holds.
func (j *Judge) Forget() {
	j.trials.mu.Lock()
	defer j.trials.mu.Unlock()
	j.trials.made = nil
}

// Run returns how a check goes on a tree. It makes no run that it has made before.
func (j *Judge) Run(ctx context.Context, check string, tree snapshot.Tree) (Trial, error) {
	return j.run(ctx, trialKey{check: check, version: tree.Version()}, tree)
}

// RunWithin is Run for a variant that may never end.
func (j *Judge) RunWithin(ctx context.Context, limit time.Duration, check string, tree snapshot.Tree) (Trial, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	trial, err := j.Run(limited, check, tree)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = ErrTimedOut
	}
	return trial, err
}

// confirm repeats a run that has failed, since one failure may be chance.
func (j *Judge) confirm(ctx context.Context, check string, tree snapshot.Tree) error {
	trial, err := j.run(ctx, trialKey{check, tree.Version(), true}, tree)
	if err == nil && trial.Passed {
		return errFlaky
	}
	return err
}

func (j *Judge) run(ctx context.Context, key trialKey, tree snapshot.Tree) (Trial, error) {
	j.trials.mu.Lock()
	trial, known := j.trials.made[key]
	j.trials.mu.Unlock()
	if known {
		return trial, nil
	}
	begun := time.Now()
	trial, err := j.Try(ctx, key.check, tree)
	trial.Took = time.Since(begun)
	switch {
	case ctx.Err() != nil: // a run that was stopped has not failed
		return trial, ctx.Err()
	case err != nil:
		return trial, err
	case trial.TimedOut:
		return trial, ErrTimedOut
	}
	j.trials.mu.Lock()
	defer j.trials.mu.Unlock()
	if j.trials.made == nil {
		j.trials.made = map[trialKey]Trial{}
	}
	j.trials.made[key] = trial
	return trial, nil
}

// maxRuns is how often the check runs for a claim that is in no doubt.
const maxRuns = 4

// inquiry is the judging of one claim.
type inquiry struct {
	*Judge
	Claim
	// with is the run on the project as it is.
	with Trial
	// tried has how long the check took on each variant so far.
	tried map[uint64]time.Duration
}

// fails reports whether the check fails on a variant of the project. It runs on the project as it
// is first: that warms the copy, and no failure counts unless it passes there.
func (q *inquiry) fails(ctx context.Context, variant snapshot.Tree) (_ bool, err error) {
	if variant.Version() == q.Now.Version() {
		return false, nil
	}
	if q.tried == nil {
		if q.with, err = q.Run(ctx, q.Check, q.Now); err != nil {
			return false, err
		} else if !q.with.Passed {
			return false, errFailsInCopy
		}
		q.tried = map[uint64]time.Duration{q.Now.Version(): q.with.Took}
	}
	trial, err := q.Run(ctx, q.Check, variant)
	q.tried[variant.Version()] = trial.Took
	return err == nil && !trial.Passed, err
}
