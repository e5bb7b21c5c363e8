package record

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/commit"
)

// commitsKey holds the commits that were made for steps. It cannot be in the thread, since a rewind leaves them.
func commitsKey(id string) string { return "commits:" + id }

type madeCommit struct {
	Step    int    `json:"step"`
	Hash    string `json:"hash"`
	Entries []int  `json:"entries"`
}

func (r *Record) commits(ctx context.Context) (made []madeCommit) {
	stored, _ := r.dir.Get(ctx, commitsKey(r.ID()))
	_ = json.Unmarshal(stored, &made) // there may be none
	return made
}

// noteCommit remembers that a step's work is in a commit.
func (r *Record) noteCommit(ctx context.Context, step commit.Step, hash string) error {
	made := slices.DeleteFunc(r.commits(ctx), func(c madeCommit) bool { return c.Hash == step.Lost })
	stored, _ := json.Marshal(append(made, madeCommit{step.ID, hash, step.Entries})) // it is all numbers and text
	return r.dir.Put(ctx, commitsKey(r.ID()), stored)
}

// uncommitted returns the completed steps of all the conversation's plans that have work in no
// commit of the current branch. onBranch reports whether a commit is one.
func (r *Record) uncommitted(ctx context.Context, onBranch func(hash string) bool) (steps []commit.Step, err error) {
	taken, lost, committed := map[int]bool{}, map[int]string{}, map[int]bool{}
	for _, made := range r.commits(ctx) {
		if !onBranch(made.Hash) {
			lost[made.Step] = made.Hash
			continue
		}
		committed[made.Step] = true
		for _, entry := range made.Entries {
			taken[entry] = true
		}
	}
	for _, s := range r.completedSteps() {
		share := r.shareOf(Point{Step: s.ID})
		step := commit.Step{Step: s, Lost: lost[s.ID]}
		if len(share.work) > 0 {
			step.Entries = pick(slices.Concat(share.unplanned, share.work), func(i int) bool { return !taken[i] })
		}
		for _, entry := range step.Entries {
			taken[entry] = true
		}
		if step.Changes, err = r.journal.Changes(step.Entries); err != nil {
			return nil, err
		}
		step.Changes = slices.DeleteFunc(step.Changes, func(c snapshot.Change) bool { return !c.OfFile() })
		if len(step.Changes) > 0 || !committed[s.ID] {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

// completedSteps gives a stale step the proof that it last had, since that is what its own work showed.
func (r *Record) completedSteps() (completed []todo.Step) {
	proofs := map[int]todo.Step{}
	for _, record := range r.load() {
		var plan todo.Event
		if record.Key != todo.StateKey || json.Unmarshal(record.Value, &plan) != nil {
			continue
		}
		for _, s := range plan.Steps {
			if !s.Stale && !s.Proving {
				proofs[s.ID] = s
			}
		}
	}
	for _, s := range slices.Concat(r.Plans()...) {
		if last := proofs[s.ID]; s.Stale && last.Check == s.Check {
			s.Proof = last.Proof
		}
		if s.Status == todo.Completed {
			completed = append(completed, s)
		}
	}
	return completed
}

// PrepareCommits works out a commit for each completed step that has none yet. It changes no branch, index or file.
func (r *Record) PrepareCommits(ctx context.Context) (*commit.Series, error) {
	repository, err := commit.Open(ctx, r.project, r.journal)
	if err != nil {
		return nil, err
	}
	steps, err := r.uncommitted(ctx, func(hash string) bool { return repository.OnBranch(ctx, hash) })
	if err != nil {
		return nil, err
	}
	return repository.Prepare(ctx, steps, r.noteCommit)
}
