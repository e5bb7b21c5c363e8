package proof

import (
	"context"
	"errors"
	"sync"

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
}

// Try runs a check in a copy that holds tree. An error means that the run shows nothing, and says why.
type Try func(ctx context.Context, check string, tree snapshot.Tree) (Trial, error)

var (
	errFailsInCopy = errors.New("the check fails in a copy of the project, even with the work")
	errTimedOut    = errors.New("the check ran out of time in a copy of the project")
)

type trialKey struct {
	check   string
	version uint64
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
	key := trialKey{check, tree.Version()}
	j.trials.mu.Lock()
	trial, known := j.trials.made[key]
	j.trials.mu.Unlock()
	if known {
		return trial, nil
	}
	trial, err := j.Try(ctx, check, tree)
	if err != nil {
		return trial, err
	} else if trial.TimedOut {
		return trial, errTimedOut
	}
	j.trials.mu.Lock()
	defer j.trials.mu.Unlock()
	if j.trials.made == nil {
		j.trials.made = map[trialKey]Trial{}
	}
	j.trials.made[key] = trial
	return trial, nil
}

// fails reports whether the claim's check fails on a variant of the project. A failure counts only
// if the check passes in a copy of the project as it is.
func (j *Judge) fails(ctx context.Context, claim Claim, variant snapshot.Tree) (bool, error) {
	if variant.Version() == claim.Now.Version() {
		return false, nil
	}
	if trial, err := j.Run(ctx, claim.Check, variant); trial.Passed || err != nil {
		return false, err
	}
	trial, err := j.Run(ctx, claim.Check, claim.Now)
	if err == nil && !trial.Passed {
		err = errFailsInCopy
	}
	return err == nil, err
}
