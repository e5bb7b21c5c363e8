package prove

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/lines"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/todo/revision"
	"github.com/cairn/cairn/tools/snapshot"
)

// Result is what the check shows of one change.
type Result struct {
	Commit   string      `json:"commit"`
	Subject  string      `json:"subject"`
	Check    string      `json:"check"`
	Verified bool        `json:"verified"`
	Proof    todo.Proof  `json:"proof,omitempty"`
	Reason   todo.Reason `json:"proof_reason,omitempty"`
	Why      string      `json:"proof_why,omitempty"`
	// Output is that of a check that fails.
	Output  string   `json:"output,omitempty"`
	LeftOut []string `json:"left_out,omitempty"`
	// Unheld is nil unless the lines were tried. Unclear and Untried count variants, as in [lines.Result].
	Unheld  []Unheld `json:"unheld,omitzero"`
	Unclear int      `json:"variants_unclear,omitempty"`
	Untried int      `json:"variants_untried,omitempty"`
	Runs    int      `json:"runs"`

	Files []snapshot.File `json:"-"`
	// DoubtedDiff has the changes to tests that make it doubtful.
	DoubtedDiff string        `json:"-"`
	Variants    int           `json:"-"`
	Took        time.Duration `json:"-"`
}

// Unheld is a part with the diff that shows it.
type Unheld struct {
	lines.Part
	Diff string `json:"-"`
}

func (j *Job) load(ctx context.Context, c revision.Change) (_ revision.Loaded, err error) {
	if j.trees == nil {
		if j.trees, err = revision.NewTrees(ctx, j.repository, j.journal); err != nil {
			return revision.Loaded{}, err
		}
	}
	return j.trees.Load(ctx, c)
}

// Judge judges one of the job's changes as a step would be.
func (j *Job) Judge(ctx context.Context, c revision.Change) (Result, error) {
	begun := time.Now()
	r := Result{Commit: c.Commit, Subject: c.Subject, Check: j.Check}
	loaded, err := j.load(ctx, c)
	if err != nil {
		return r, err
	}
	r.LeftOut = loaded.LeftOut
	if _, r.Files, err = j.journal.Files().Show(loaded.Changes); err != nil {
		return r, err
	}
	judge := &proof.Judge{Files: j.journal.Files(), TestFiles: j.Config.TestFiles}
	judge.Try = func(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
		r.Runs++
		j.report(r.Runs, 0)
		return j.try(ctx, check, tree)
	}
	if err = j.decide(ctx, judge, loaded, &r); err == nil && r.Verified && j.lines {
		judge.Try = j.try // its runs go side by side, and it counts them itself
		err = j.searchLines(ctx, judge, loaded, &r)
	}
	r.Took = time.Since(begun)
	return r, err
}

func (j *Job) report(done, total int) {
	if j.Progress != nil {
		j.Progress(done, total)
	}
}

func (j *Job) decide(ctx context.Context, judge *proof.Judge, loaded revision.Loaded, r *Result) error {
	trial, err := judge.Run(ctx, j.Check, loaded.After)
	switch {
	case errors.Is(err, proof.ErrTimedOut):
		r.Output = trial.Output + "\n" + err.Error()
		return nil
	case err != nil:
		return err
	case !trial.Passed:
		r.Output = trial.Output
		return nil
	}
	verdict, err := judge.Decide(ctx, proof.Claim{Check: j.Check, Now: loaded.After, Work: loaded.Changes, Since: [][]snapshot.Change{loaded.Changes}})
	if err != nil {
		return err
	}
	r.Verified, r.Proof, r.Reason, r.Why = true, verdict.Proof, verdict.Reason, verdict.Why
	if r.Reason == todo.NoCode && len(r.LeftOut) > 0 {
		r.Reason, r.Why = todo.Untried, "the change cannot be taken away in a copy"
	}
	r.DoubtedDiff, err = j.diff(verdict.Tests...)
	return err
}

func (j *Job) searchLines(ctx context.Context, judge *proof.Judge, loaded revision.Loaded, r *Result) error {
	found, err := lines.Search{Judge: judge, Check: j.Check, Now: loaded.After, Changes: loaded.Changes, Progress: j.report}.Run(ctx)
	if err != nil {
		return err
	}
	r.Unheld, r.Variants, r.Unclear, r.Untried = []Unheld{}, found.Runs, found.Unclear, found.Skipped
	r.Runs += found.Runs
	for _, part := range found.Unheld {
		diff, err := j.diff(part.Shown)
		if err != nil {
			return err
		}
		r.Unheld = append(r.Unheld, Unheld{part, diff})
	}
	return nil
}

// diff is masked, since it may end up in a pull request or before a model.
func (j *Job) diff(changes ...snapshot.Change) (string, error) {
	var all strings.Builder
	for _, c := range changes {
		diff, _, err := j.journal.Files().Show([]snapshot.Change{c})
		if err != nil {
			return "", err
		}
		all.WriteString(j.workspace.Kit.DecodeDiff(nil, c.Path, diff))
	}
	return j.Config.Secrets().Mask(all.String()), nil
}
