// Package commit makes a git commit for each step. The user's own changes, staged or not, stay out
// and stay as they were, and no file of the working tree is touched.
package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

// Step is a completed step with the work that is to be committed.
type Step struct {
	todo.Step
	// Entries are the journal's, in order, and Changes their net change to files.
	Entries []int
	Changes []snapshot.Change
	// Lost is a commit that was made for it and has left the branch, by a reset or a rebase.
	Lost string
}

// Commit is one that can be made.
type Commit struct {
	Step
	Message string
	// Diff and Files show what it holds.
	Diff  string
	Files []snapshot.File

	// tree and index are what it changes in the branch and in the user's index, which held staged before.
	tree, index, staged entries
}

// Series is the commits for some steps, as far as they can be made.
type Series struct {
	Commits []Commit
	// Notes tell of steps and files that are left out.
	Notes []string
	// Blocked says why the next step cannot be committed, nor those after it.
	Blocked error

	repository *Repository
	head       string
	made       func(context.Context, Step, string) error
}

// Prepare works out the commits of steps. made is told of each one that [Series.Make] makes.
func (r *Repository) Prepare(ctx context.Context, steps []Step, made func(ctx context.Context, step Step, hash string) error) (*Series, error) {
	series, err := r.prepare(ctx, steps)
	if err == nil && series.Blocked != nil {
		// Steps that were not done in the plan's order may build on each other in the order that they were done.
		asDone := slices.SortedStableFunc(slices.Values(steps), func(a, b Step) int { return slices.Compare(a.Entries, b.Entries) })
		if other, err := r.prepare(ctx, asDone); err == nil && other.Blocked == nil {
			series = other
		}
	}
	if err != nil {
		return nil, err
	}
	series.made = made
	return series, nil
}

// draft is the branch and the index as they will be after the commits so far.
type draft struct {
	*Series
	tree, index entries
	tracksModes bool
}

func (r *Repository) prepare(ctx context.Context, steps []Step) (_ *Series, err error) {
	d := draft{Series: &Series{repository: r, head: r.head(ctx)}}
	if d.tree, err = r.inCommit(ctx, d.head); err != nil {
		return nil, err
	}
	if d.index, err = r.inIndex(ctx); err != nil {
		return nil, err
	}
	fileMode, _ := r.git(ctx, "", "config", "--type=bool", "core.fileMode") // it is true unless set
	d.tracksModes = strings.TrimSpace(fileMode) != "false"
	for _, step := range steps {
		c, err := d.next(ctx, step)
		conflicts := errors.As(err, new(conflictError))
		switch {
		case step.Lost != "" && (conflicts || err == nil && len(c.Files) == 0): // its commit was only rewritten
		case conflicts:
			d.Blocked = fmt.Errorf("step %d cannot be committed: %w", step.ID, err)
			return d.Series, nil
		case err != nil:
			return nil, err
		case len(c.Files) == 0:
			d.Notes = append(d.Notes, fmt.Sprintf("Step %d has no change to commit.", step.ID))
		default:
			maps.Copy(d.tree, c.tree)
			maps.Copy(d.index, c.index)
			d.Commits = append(d.Commits, c)
		}
	}
	return d.Series, nil
}

func (d *draft) next(ctx context.Context, step Step) (Commit, error) {
	r := d.repository
	c := Commit{Step: step, Message: message(step.Step), tree: entries{}, index: entries{}, staged: entries{}}
	var shown []snapshot.Change
	for _, change := range d.committable(ctx, step) {
		change, err := r.cleaned(ctx, change, d.tracksModes)
		if err != nil {
			return c, err
		}
		path := change.Path
		if _, seen := c.tree[path]; !seen {
			c.tree[path], c.index[path], c.staged[path] = d.tree[path], d.index[path], d.index[path]
		}
		unstaged := c.index[path] == c.tree[path]
		if c.tree[path], change, err = d.carryBoth(ctx, change, c.tree[path], c.index, unstaged); err != nil {
			return c, err
		}
		shown = append(shown, change)
	}
	var err error
	c.Diff, c.Files, err = r.files.Show(shown)
	return c, err
}

// carryBoth makes a change to the branch's file and to the index's, so that what the user has staged stays staged.
func (d *draft) carryBoth(ctx context.Context, c snapshot.Change, inTree entry, index entries, same bool) (entry, snapshot.Change, error) {
	inTree, made, err := d.repository.carry(ctx, c, inTree)
	switch {
	case err != nil:
	case same:
		index[c.Path] = inTree
	default:
		index[c.Path], _, err = d.repository.carry(ctx, c, index[c.Path])
	}
	return inTree, made, err
}

// committable returns a step's changes without those that do not belong in this repository, and notes those.
func (d *draft) committable(ctx context.Context, step Step) []snapshot.Change {
	r := d.repository
	why := map[string]string{}
	var untracked strings.Builder
	for _, c := range step.Changes {
		switch file := r.prefix + c.Path; {
		case !filepath.IsLocal(c.Path):
			why[c.Path] = "is outside the project"
		case d.inOtherRepository(file):
			why[c.Path] = "belongs to another repository"
		case d.tree[file] == entry{} && d.index[file] == entry{}:
			untracked.WriteString("./" + file + "\x00")
		}
	}
	ignored, _ := r.git(ctx, untracked.String(), "check-ignore", "-z", "--stdin") // it fails if none is
	for file := range strings.SplitSeq(ignored, "\x00") {
		why[strings.TrimPrefix(file, "./"+r.prefix)] = "is ignored"
	}
	return slices.DeleteFunc(slices.Clone(step.Changes), func(c snapshot.Change) bool {
		if why[c.Path] != "" && step.Lost == "" {
			d.Notes = append(d.Notes, fmt.Sprintf("Step %d: %s %s, and is left out.", step.ID, c.Path, why[c.Path]))
		}
		return why[c.Path] != ""
	})
}

func (d *draft) inOtherRepository(file string) bool {
	for dir := file; dir != "."; dir = path.Dir(dir) {
		_, err := os.Lstat(filepath.Join(d.repository.top, dir, ".git"))
		if err == nil || d.index[dir].mode == submoduleMode || path.Base(dir) == ".git" {
			return true
		}
	}
	return false
}

// message has the step for its subject. Further lines of a check are indented, so that they stay in its trailer.
func message(step todo.Step) string {
	text := cmp.Or(strings.Join(strings.Fields(step.Content), " "), fmt.Sprint("Step ", step.ID)) + "\n"
	if step.Check == "" {
		return text
	}
	lines := slices.DeleteFunc(strings.Split(step.Check, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return fmt.Sprintf("%s\nCairn-Check: %s\nCairn-Proof: %s\n", text, strings.Join(lines, "\n "), cmp.Or(step.Proof, "unverified"))
}
