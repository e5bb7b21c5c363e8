package snapshot

import (
	"context"
	"errors"

	"github.com/cairn/cairn/agent/notice"
)

// ErrConflict means that a restore changed nothing, because of its [Plan.Conflicts].
var ErrConflict = errors.New("some of the files have been changed since by something other than cairn")

// RestoreOptions say how a restore is done.
type RestoreOptions struct {
	// Force overwrites the [Plan.Conflicts].
	Force bool
	// Progress, if set, is told how many of the paths have been dealt with.
	Progress func(done, total int)
}

// Preview returns what [Journal.Restore] would do.
func (j *Journal) Preview(position int) (Plan, error) {
	p, err := j.plan(context.Background(), position, false)
	if err != nil {
		return Plan{}, err
	}
	return j.describe(context.Background(), p)
}

// Restore puts every path that the entries from position on have touched back as it was before them.
// It is an entry itself, which keeps all that it overwrites: to undo it, restore to the Len from before.
// It happens whole or not at all, also if ctx ends. What a kill leaves half done is taken back at the next start.
func (j *Journal) Restore(ctx context.Context, position int, options RestoreOptions) (Plan, error) {
	if err := acquire(ctx, j.turn); err != nil {
		return Plan{}, err
	}
	defer func() { <-j.turn }()
	p, err := j.plan(ctx, position, options.Force)
	if err != nil {
		return Plan{}, err
	}
	plan, err := j.describe(ctx, p)
	if err != nil {
		return plan, notice.New("a saved copy is missing or damaged, so nothing was changed: %w", err)
	}
	if len(plan.Conflicts) > 0 && !options.Force {
		return plan, ErrConflict
	}
	if len(p.trails) == 0 {
		return plan, nil
	}
	_, err = j.commit(ctx, p.survey, record{Changes: p.changes(), Back: &position}, options.Progress)
	return plan, err
}
