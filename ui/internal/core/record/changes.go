package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/protocol"
)

// changesKey holds the journal entries that a point owns.
func changesKey(p Point) string { return "changes:" + strings.TrimPrefix(p.key(), pointPrefix) }

// Snapshots records what each call changes. reach says which files a call may change: the paths
// that it names, any if there are none, or none at all.
func (r *Record) Snapshots(reach func(context.Context, agent.Effects) (paths []string, changes bool)) agent.Middleware {
	if r.parent != nil {
		return r.parent.Snapshots(reach)
	}
	warn := func(run *agent.Run, warning string) {
		r.mu.Lock()
		r.untracked++
		fresh := !slices.Contains(r.warned, warning)
		if fresh {
			r.warned = append(r.warned, warning)
		}
		r.mu.Unlock()
		if fresh {
			run.Emit(agent.NoticeEvent{Text: warning})
		}
	}
	return agent.Middleware{
		BeforeAgent: func(context.Context, *agent.Run) error { r.journal.Warm(); return nil },
		WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) (result agent.Result) {
			// A step that is started beside another's check begins after that check.
			step, err := r.markSteps(r.inHistory(call.ID))
			if err != nil {
				return agent.Failf("%v", err)
			}
			defer func() {
				if result.Metadata["job"] != nil { // it goes on between calls, where no snapshot looks
					warn(run, "A rewind will leave out what background commands change.")
				}
			}()
			paths, changes := reach(ctx, run.Effects(call))
			if !changes {
				return next(ctx, call)
			}
			entry, err := r.journal.Track(ctx, paths, func() {
				// An interrupt ends the wait for the snapshot, and the call must not then run without one.
				if result = agent.Failf("interrupted before it started."); ctx.Err() == nil {
					result = next(ctx, call)
				}
			})
			if entry.Index >= 0 {
				err = errors.Join(err, r.own(run, entry, step))
			}
			if err != nil && ctx.Err() == nil {
				warn(run, err.Error())
			} else if len(entry.Skipped) > 0 {
				warn(run, "A rewind will leave out: "+strings.Join(entry.Skipped, "; "))
			}
			return result
		},
	}
}

func (r *Record) own(run *agent.Run, entry snapshot.Entry, step int) (err error) {
	for _, owner := range []Point{{Prompt: r.Prompts()}, {Step: step}} {
		if owner != (Point{}) {
			var owned spans
			err = errors.Join(err, r.Thread().Update(changesKey(owner), &owned, func() error { owned.add(entry.Index); return nil }))
		}
	}
	if len(entry.Paths) > 0 {
		run.Emit(protocol.Changed{Paths: entry.Paths, Step: step})
	}
	return err
}

// spans are runs of indexes, first and last, so that a long step's record stays short.
type spans [][2]int

func (s *spans) add(index int) {
	if last := len(*s) - 1; last >= 0 && (*s)[last][1] == index-1 {
		(*s)[last][1] = index
	} else {
		*s = append(*s, [2]int{index, index})
	}
}

// Version changes whenever files may have.
func (r *Record) Version() int {
	entries := r.journal.Len()
	r.mu.Lock()
	defer r.mu.Unlock()
	return entries + r.untracked<<20
}

// Changes reports whether a point changed any file.
func (r *Record) Changes(p Point) bool { return r.Thread().Load(changesKey(p), &spans{}) }

// Diff returns the net change of some points together.
func (r *Record) Diff(points ...Point) (string, []snapshot.File, error) {
	indexes, err := r.entries(points)
	if len(indexes) == 0 {
		return "", nil, err
	}
	return r.journal.Diff(indexes)
}

// LeftOut names what a point changed, or may have, that its diff lacks.
func (r *Record) LeftOut(p Point) []string {
	indexes, _ := r.entries([]Point{p}) // Diff reports a point that does not exist
	return r.journal.Skipped(indexes)
}

// StepChange returns a step's net change, and whether the snapshots left some of it out.
func (r *Record) StepChange(step int) (files []snapshot.File, unrecorded bool) {
	point := Point{Step: step}
	_, files, err := r.Diff(point)
	return files, err != nil || len(r.LeftOut(point)) > 0
}

// entries returns the indexes in the journal that points own.
func (r *Record) entries(points []Point) (indexes []int, err error) {
	thread := r.Thread()
	for _, p := range points {
		var owned spans
		switch {
		case p == Point{}:
			owned = spans{{0, r.journal.Len() - 1}}
		case thread.Load(changesKey(p), &owned), thread.Load(p.key(), &Mark{}):
		case !slices.ContainsFunc(todo.Load(thread).Steps, func(s todo.Step) bool { return s.ID == p.Step }):
			return nil, fmt.Errorf("%w %s", ErrNoPoint, p)
		}
		for _, span := range owned {
			for i := span[0]; i <= span[1]; i++ {
				indexes = append(indexes, i)
			}
		}
	}
	return indexes, nil
}

// Receipt sums up the plan, and the files that the prompts from first on changed.
// A failure of the snapshots has been reported already, and only leaves files out.
func (r *Record) Receipt(first int) protocol.Receipt {
	receipt := protocol.Receipt{Steps: r.Plan().Steps, StepFiles: map[int][]snapshot.File{}, Unrecorded: map[int]bool{}}
	for _, step := range receipt.Steps {
		receipt.StepFiles[step.ID], receipt.Unrecorded[step.ID] = r.StepChange(step.ID)
	}
	var prompts []Point
	for n := first; n <= r.Prompts(); n++ {
		prompts = append(prompts, Point{Prompt: n})
	}
	_, receipt.Files, _ = r.Diff(prompts...)
	return receipt
}
