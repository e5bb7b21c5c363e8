package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/commit"
	"github.com/cairn/cairn/tools/secret"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/record"
)

// PrepareCommits is DraftCommits and then WriteMessages.
func PrepareCommits(ctx context.Context, c *conversation.Conversation) (*commit.Series, error) {
	series, err := DraftCommits(ctx, c)
	if err == nil {
		WriteMessages(ctx, c, series)
	}
	return series, err
}

// DraftCommits works out a commit for each completed step that has work left, to be shown. It waits for
// the verdicts that are on their way and runs git, so call it off the thread that draws.
func DraftCommits(ctx context.Context, c *conversation.Conversation) (*commit.Series, error) {
	if c.Busy() {
		return nil, conversation.ErrBusy
	}
	c.Prover.Finish(ctx)
	select {
	case <-c.Prover.Idle():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return CommitsOf(ctx, c.Record, c.Config().Project)
}

// WriteMessages asks the model for the messages, if it is up to that. If ctx ends first, the steps' own words stay.
func WriteMessages(ctx context.Context, c *conversation.Conversation, series *commit.Series) {
	notes := series.Notes
	if model := c.Settings().Model; model != nil && !model.IsSmall() {
		adviser(c, model).WriteMessages(ctx, series)
	}
	if ctx.Err() != nil { // that is no failure to tell of
		series.Notes = notes
	}
}

// CommitsOf is DraftCommits for a stored conversation. It changes no branch, index or file.
func CommitsOf(ctx context.Context, stored *record.Record, project string) (*commit.Series, error) {
	l, steps := stored.Ledger, slices.Concat(stored.Plans()...)
	secrets := secret.New(project)
	secrets.Refresh()
	request := commit.Request{Project: project, Files: l.Files(), Mask: secrets.Mask}
	for _, step := range steps {
		if step.Status == todo.Completed {
			step.Proof = cmp.Or(step.Proof, step.Standing) // a stale step's is what its own work showed
			request.Steps = append(request.Steps, step)
		}
	}
	for _, stretch := range l.Work.Stretches(steps) {
		changes, err := l.Journal.Changes(stretch.Entries)
		if err != nil {
			return nil, err
		}
		if stretch.ByCheck { // a file that went while a check ran counts as one that the user threw away
			changes = slices.DeleteFunc(changes, func(c snapshot.Change) bool { return c.After.Blob == "" })
		}
		request.Work = append(request.Work, commit.Work{Step: stretch.Step, Changes: changes, Unrecorded: l.Journal.Skipped(stretch.Entries)})
	}
	return commit.Prepare(ctx, request)
}

// Commit makes those commits.
func Commit(c *conversation.Conversation, series *commit.Series, ended func([]commit.Made, error)) error {
	return c.Start(func(ctx context.Context) { ended(series.Make(ctx)) })
}
