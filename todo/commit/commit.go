// Package commit makes a git commit for each step.
//
// The working tree and HEAD say what is left to commit, and the record of the work only says how to
// divide it. So what was committed by hand, reverted or thrown away is simply not left. The user's own
// changes, staged or not, stay out and stay as they were, and no file of the working tree is touched.
package commit

import (
	"context"
	"slices"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/snapshot"
)

// Request is the work of a conversation.
type Request struct {
	Project string
	// Files holds the contents of the changes.
	Files *snapshot.Store
	// Steps are the completed ones, in the order of the plan.
	Steps []todo.Step
	// Work is in the order that it was done. Any other change to its files is taken for the user's.
	Work []Work
	// Mask, if set, hides the secrets in the steps' words and checks, since a commit is published, and in what hooks say.
	Mask func(string) string
}

func (r Request) mask(text string) string {
	if r.Mask == nil {
		return text
	}
	return r.Mask(text)
}

// Work is what was done for one step without a break. It stays out unless the request lists that step.
type Work struct {
	Step    int
	Changes []snapshot.Change
	// Unrecorded names what else it changed, of which there is no copy.
	Unrecorded []string
}

// Commit is one that can be made.
type Commit struct {
	// Step is its first.
	todo.Step
	// Text is its subject and its body.
	Text string
	// Changes, Diff and Files are what it holds.
	Changes []snapshot.Change
	Diff    string
	Files   []snapshot.File

	// work has places in [Request.Work].
	work     []int
	squashed []todo.Step
	// isUsers means that the user wrote the text.
	isUsers bool
}

// Steps returns all whose work it holds.
func (c Commit) Steps() []todo.Step { return append([]todo.Step{c.Step}, c.squashed...) }

// dropProofs is for a commit whose checks have not passed on what it will hold.
func (c *Commit) dropProofs() {
	c.Proof, c.squashed = "", slices.Clone(c.squashed)
	for i := range c.squashed {
		c.squashed[i].Proof = ""
	}
}

// Rewrite returns another text for a commit, whose last was refused in these words.
type Rewrite func(ctx context.Context, c Commit, refusal string) (string, error)

// Series is the commits for some steps, as far as they can be made.
type Series struct {
	Commits []Commit
	// Notes name what stays out.
	Notes []*notice.Message
	// Blocked says why the next step cannot be committed, nor those after it.
	Blocked error
	// Rewrite may be nil.
	Rewrite Rewrite

	left       *left
	repository *git.Repository
	branch     string
}

// Top returns the folder that the paths of the commits start from.
func (s *Series) Top() string { return s.repository.Top }

// Prepare works out the commits. It changes nothing in the repository.
func Prepare(ctx context.Context, request Request) (*Series, error) {
	repository, err := git.Open(ctx, request.Project)
	if err != nil {
		return nil, err
	}
	request.Steps = slices.Clone(request.Steps)
	for i, step := range request.Steps {
		request.Steps[i].Content, request.Steps[i].Check = request.mask(step.Content), request.mask(step.Check)
	}
	left, err := findLeft(ctx, repository, request)
	if err != nil {
		return nil, err
	}
	series, err := left.series(inPlanOrder(request))
	if err == nil && series.Blocked != nil {
		// Work that was not done in the plan's order may build on each other in the order that it was done.
		if other, err := left.series(inOrderDone(request)); err == nil && other.Blocked == nil {
			return other, nil
		}
	}
	return series, err
}

// inPlanOrder gives each step one commit.
func inPlanOrder(request Request) (commits []Commit) {
	for _, step := range request.Steps {
		c := Commit{Step: step}
		for i, work := range request.Work {
			if work.Step == step.ID {
				c.work = append(c.work, i)
			}
		}
		commits = append(commits, c)
	}
	return commits
}

// inOrderDone gives a step another commit each time that it was taken up again.
func inOrderDone(request Request) (commits []Commit) {
	for i, work := range request.Work {
		at := slices.IndexFunc(request.Steps, func(s todo.Step) bool { return s.ID == work.Step })
		if at < 0 {
			continue
		}
		if len(commits) == 0 || commits[len(commits)-1].ID != work.Step {
			commits = append(commits, Commit{Step: request.Steps[at]})
		}
		last := &commits[len(commits)-1]
		last.work = append(last.work, i)
	}
	return commits
}
