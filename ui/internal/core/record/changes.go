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

// Snapshots records what each call changes. reach says whether a call may change files, and which.
func (r *Record) Snapshots(reach func(context.Context, agent.Effects) (call snapshot.Call, changes bool)) agent.Middleware {
	if r.parent != nil {
		return r.parent.Snapshots(reach)
	}
	return agent.Middleware{
		BeforeAgent: func(context.Context, *agent.Run) error {
			r.journal.Warm()
			_ = noteFolder(r.dir, r.project) // storing the prompt meets the same error, and reports it
			return nil
		},
		WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) (result agent.Result) {
			// A step that is started beside another's check begins after that check.
			step, err := r.markSteps(r.inHistory(call.ID))
			if err != nil {
				return agent.Failf("%v", err)
			}
			defer func() {
				if result.Metadata["job"] != nil { // it goes on between calls, where no snapshot looks
					r.warn(ctx, run, "A rewind will leave out what background commands change.")
				}
			}()
			scope, changes := reach(ctx, run.Effects(call))
			if !changes {
				return next(ctx, call)
			}
			r.track(ctx, run, scope, step, func() {
				// An interrupt ends the wait for the snapshot, and the call must not then run without one.
				result = agent.Failf("interrupted before it started.")
				if ctx.Err() == nil {
					result = next(ctx, call)
				}
			})
			return result
		},
	}
}

// Track runs do, which is no call of a tool, and records what it changes as the current step's.
func (r *Record) Track(ctx context.Context, run *agent.Run, scope snapshot.Call, do func()) {
	if r.parent != nil {
		r.parent.Track(ctx, run, scope, do)
		return
	}
	step, err := r.markSteps(false)
	if err != nil {
		r.warn(ctx, run, err.Error())
	}
	r.track(ctx, run, scope, step, do)
}

func (r *Record) track(ctx context.Context, run *agent.Run, scope snapshot.Call, step int, do func()) {
	if named, isNamed := ctx.Value(stepKey{}).(int); isNamed {
		step = named
	}
	entry, err := r.journal.Record(ctx, scope, do)
	if entry.Index >= 0 {
		err = errors.Join(err, r.own(ctx, run, entry, step))
	}
	if err != nil && ctx.Err() == nil {
		r.warn(ctx, run, err.Error())
	} else if len(entry.Skipped) > 0 {
		r.warn(ctx, run, "A rewind will leave out: "+strings.Join(entry.Skipped, "; "))
	}
}

// warn counts a change that no snapshot has, and tells the user unless they have been told.
func (r *Record) warn(ctx context.Context, run *agent.Run, warning string) {
	r.countUnseen(ctx)
	r.mu.Lock()
	r.untracked++
	fresh := !slices.Contains(r.warned, warning)
	if fresh {
		r.warned = append(r.warned, warning)
	}
	r.mu.Unlock()
	if fresh && !r.inCopy {
		run.Emit(agent.NoticeEvent{Text: warning})
	}
}

func (r *Record) own(ctx context.Context, run *agent.Run, entry snapshot.Entry, step int) error {
	var keys []string
	for _, owner := range []Point{{Prompt: r.Prompts()}, {Step: step}} {
		if owner != (Point{}) {
			keys = append(keys, changesKey(owner))
		}
	}
	if isCheck(ctx) {
		keys = append(keys, byChecksKey)
	}
	err := r.assign(entry.Index, keys...)
	if len(entry.Paths) > 0 {
		run.Emit(protocol.Changed{Paths: entry.Paths, Step: step})
	}
	return err
}

func (r *Record) assign(index int, keys ...string) (err error) {
	for _, key := range keys {
		var owned spans
		err = errors.Join(err, r.Thread().Update(key, &owned, func() error { owned.add(index); return nil }))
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

func (s spans) has(index int) bool {
	return slices.ContainsFunc(s, func(span [2]int) bool { return span[0] <= index && index <= span[1] })
}

// Changes reports whether a point changed any file.
func (r *Record) Changes(p Point) bool { return r.Thread().Load(changesKey(p), &spans{}) }

// Diff returns the net change of some points together.
func (r *Record) Diff(points ...Point) (string, []snapshot.File, error) {
	indexes, err := r.entries(points)
	if len(indexes) == 0 {
		return "", nil, err
	}
	changes, err := r.journal.Changes(indexes)
	if err != nil {
		return "", nil, err
	}
	return r.Files().Show(r.withoutReversed(changes))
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
