package record

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/commit"
	"github.com/cairn/cairn/tools/snapshot"
)

// commitsKey is where releases up to 6200c0a noted the commits that they made. It is only ever deleted.
func commitsKey(id string) string { return "commits:" + id }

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

// PrepareCommits works out a commit for each completed step that has work left. It changes no branch, index or file.
func (r *Record) PrepareCommits(ctx context.Context) (*commit.Series, error) {
	request := commit.Request{Project: r.project, Files: r.Files(), Steps: r.completedSteps()}
	owners, byChecks := map[int]int{}, r.spans(byChecksKey)
	for _, step := range slices.Concat(r.Plans()...) {
		share := r.shareOf(Point{Step: step.ID})
		for _, i := range slices.Concat(share.unplanned, share.work) {
			if len(share.work) > 0 && owners[i] == 0 {
				owners[i] = step.ID
			}
		}
	}
	for entries := r.journal.Standing(); len(entries) > 0; {
		step, end := owners[entries[0]], 1
		for end < len(entries) && owners[entries[end]] == step {
			end++
		}
		changes, err := r.journal.Changes(entries[:end])
		if err != nil {
			return nil, err
		}
		if byChecks.has(entries[0]) {
			changes = slices.DeleteFunc(changes, func(c snapshot.Change) bool { return c.After.Blob == "" })
		}
		request.Work = append(request.Work, commit.Work{Step: step, Changes: changes, Unrecorded: r.journal.Skipped(entries[:end])})
		entries = entries[end:]
	}
	return commit.Prepare(ctx, request)
}
