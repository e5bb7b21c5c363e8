package conversation

import (
	"context"

	"github.com/cairn/cairn/todo/commit"
)

// PrepareCommits works out a commit for each completed step that has none yet, to be shown. It runs
// git, so call it off the thread that draws.
func (c *Conversation) PrepareCommits(ctx context.Context) (*commit.Series, error) {
	if c.Busy() {
		return nil, ErrBusy
	}
	return c.record.PrepareCommits(ctx)
}

// Commit starts a job that makes those commits. ended is called from the job, and must not block.
func (c *Conversation) Commit(series *commit.Series, ended func([]commit.Made, error)) error {
	return c.start(func(ctx context.Context) { ended(series.Make(ctx)) })
}
