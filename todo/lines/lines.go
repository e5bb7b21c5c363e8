// Package lines finds the changed code that a check does not depend on. It takes each hunk away in
// turn, makes each new function hollow, and tries small mutations of the lines that are left.
package lines

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

// MaxRuns is how many variants of one change are tried.
const MaxRuns = 40

// Kind is the way in which a part was tried.
type Kind string

// The kinds, in the order in which they are tried.
const (
	Reverted Kind = "reverted"
	Hollow   Kind = "hollow"
	Mutated  Kind = "mutated"
)

// Part is changed code that the check does not depend on.
type Part struct {
	Path string `json:"path"`
	// Line is its first in the file as it is now. Lines is 0 where the change only removes some.
	Line  int  `json:"line"`
	Lines int  `json:"lines"`
	Kind  Kind `json:"kind"`
	// Mutation is the line with which the check passes too.
	Mutation string `json:"mutation,omitempty"`
	// Shown leads to the mutation, or for the other kinds adds the part.
	Shown snapshot.Change `json:"-"`
}

// Result is what a search has found.
type Result struct {
	Unheld []Part
	// Runs were made. Of those, Unclear did not build or were stopped. Skipped were past the budget.
	Runs, Unclear, Skipped int
}

// Search is one look at the lines of some changes.
type Search struct {
	Judge *proof.Judge
	Check string
	// Now is the project with Changes made.
	Now     snapshot.Tree
	Changes []snapshot.Change
	// Workers is the most variants that run at once. By default it is the number of cores, up to 4.
	Workers int
	// Progress, if set, is told of each run, one call at a time. total grows and shrinks as the search learns more.
	Progress func(done, total int)
}

// errFails means that the check does not pass in a copy to begin with.
var errFails = errors.New("the check fails in a copy of the project, even with the work")

// Run returns the parts in the order of their files and lines.
func (s Search) Run(ctx context.Context) (Result, error) {
	passing, err := s.Judge.Run(ctx, s.Check, s.Now)
	if err != nil || !passing.Passed {
		return Result{}, cmp.Or(err, errFails)
	}
	variants, err := s.variants()
	if err != nil {
		return Result{}, err
	}
	r := &search{Search: s, passing: passing, slowest: passing.Took, waiting: len(variants)}
	// What one round finds spares the next from looking inside it.
	for _, kind := range []Kind{Reverted, Hollow, Mutated} {
		if err := r.tryAll(ctx, slices.DeleteFunc(slices.Clone(variants), func(v variant) bool { return v.Kind != kind })); err != nil {
			return Result{}, err
		}
	}
	slices.SortFunc(r.Unheld, func(a, b Part) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	return r.Result, nil
}

type search struct {
	Search
	passing proof.Trial

	mu sync.Mutex // guards the rest, and is held while Progress runs
	Result
	slowest time.Duration
	// waiting variants have not begun, and done have ended.
	waiting, done int
	err           error
}

func (r *search) tryAll(ctx context.Context, variants []variant) error {
	queue := make(chan variant, len(variants))
	for _, v := range variants {
		queue <- v
	}
	close(queue)
	var workers sync.WaitGroup
	for range cmp.Or(r.Workers, min(runtime.NumCPU(), 4)) {
		workers.Go(func() {
			for v := range queue {
				if limit, wanted := r.admit(v); wanted && ctx.Err() == nil {
					part, trial, err := r.try(ctx, v, limit)
					r.note(part, trial, err)
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(ctx.Err(), r.err)
}

// admit counts a variant against the budget, and returns how long it may take.
func (r *search) admit(v variant) (limit time.Duration, wanted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting--
	switch {
	case r.err != nil, r.isFound(v.Part):
		return 0, false
	case r.Runs == MaxRuns:
		r.Skipped++
		return 0, false
	}
	r.Runs++
	if v.Kind == Reverted { // nothing says yet how long a build takes
		return time.Minute + 5*r.slowest, true
	}
	return 5*time.Second + 3*r.slowest, true
}

func (r *search) isFound(p Part) bool {
	return slices.ContainsFunc(r.Unheld, func(found Part) bool {
		return found.Path == p.Path && found.Line <= p.Line && p.Line < found.Line+found.Lines
	})
}

func (r *search) try(ctx context.Context, v variant, limit time.Duration) (Part, proof.Trial, error) {
	part, content, err := v.make(r.Judge.Files)
	if err != nil {
		return part, proof.Trial{}, err
	}
	trial, err := r.Judge.RunWithin(ctx, limit, r.Check, r.Now.With(map[string]snapshot.Content{part.Path: content}))
	return part, trial, err
}

func (r *search) note(part Part, trial proof.Trial, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case errors.Is(err, proof.ErrTimedOut), err == nil && trial.BrokeBuild(r.passing):
		r.Unclear++
	case err != nil:
		r.err = cmp.Or(r.err, err)
	case trial.Passed && !r.isFound(part):
		r.Unheld = append(r.Unheld, part)
	}
	if err == nil {
		r.slowest = max(r.slowest, trial.Took)
	}
	r.done++
	if r.Progress != nil {
		r.Progress(r.done, min(MaxRuns, r.Runs+r.waiting))
	}
}
