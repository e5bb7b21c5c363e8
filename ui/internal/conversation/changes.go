package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

// Changed reports the files that a call changed.
type Changed struct {
	Paths []string `json:"paths"`
	Step  int      `json:"step"`
}

// Type returns "files".
func (Changed) Type() string { return "files" }

// changesKey holds the journal entries that a point owns.
func changesKey(p Point) string { return "changes:" + strings.TrimPrefix(p.key(), pointPrefix) }

// Snapshots records what each call changes. reach says which files a call may change: the paths
// that it names, any if there are none, or none at all.
func (c *Conversation) Snapshots(reach func(context.Context, agent.Effects) (paths []string, changes bool)) agent.Middleware {
	told := map[string]bool{}
	warn := func(run *agent.Run, warning string) {
		c.mu.Lock()
		c.untracked++
		fresh := !told[warning]
		told[warning] = true
		c.mu.Unlock()
		if fresh {
			run.Emit(agent.NoticeEvent{Text: warning})
		}
	}
	return agent.Middleware{
		BeforeAgent: func(context.Context, *agent.Run) error { c.journal.Warm(); return nil },
		WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) (result agent.Result) {
			// A step that is started beside another's check begins after that check.
			step, err := c.markSteps(c.inHistory(call.ID))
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
			entry, err := c.journal.Track(ctx, paths, func() {
				// An interrupt ends the wait for the snapshot, and the call must not then run without one.
				if result = agent.Failf("interrupted before it started."); ctx.Err() == nil {
					result = next(ctx, call)
				}
			})
			if entry.Index >= 0 {
				err = errors.Join(err, c.own(run, entry, step))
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

func (c *Conversation) own(run *agent.Run, entry snapshot.Entry, step int) (err error) {
	for _, owner := range []Point{{Prompt: c.Prompts()}, {Step: step}} {
		if owner != (Point{}) {
			var owned spans
			err = errors.Join(err, c.Thread.Update(changesKey(owner), &owned, func() error { owned.add(entry.Index); return nil }))
		}
	}
	if len(entry.Paths) > 0 {
		run.Emit(Changed{entry.Paths, step})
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
func (c *Conversation) Version() int {
	entries := c.journal.Len()
	c.mu.Lock()
	defer c.mu.Unlock()
	return entries + c.untracked<<20
}

// Changes reports whether a point changed any file.
func (c *Conversation) Changes(p Point) bool { return c.thread().Load(changesKey(p), &spans{}) }

// Diff returns the net change of some points together.
func (c *Conversation) Diff(points ...Point) (string, []snapshot.File, error) {
	indexes, err := c.entries(points)
	if len(indexes) == 0 {
		return "", nil, err
	}
	return c.journal.Diff(indexes)
}

// LeftOut names what a point changed, or may have, that its diff lacks.
func (c *Conversation) LeftOut(p Point) []string {
	indexes, _ := c.entries([]Point{p}) // Diff reports a point that does not exist
	return c.journal.Skipped(indexes)
}

// StepChange returns a step's net change, and whether the snapshots left some of it out.
func (c *Conversation) StepChange(step int) (files []snapshot.File, unrecorded bool) {
	point := Point{Step: step}
	_, files, err := c.Diff(point)
	return files, err != nil || len(c.LeftOut(point)) > 0
}

// entries returns the indexes in the journal that points own.
func (c *Conversation) entries(points []Point) (indexes []int, err error) {
	thread := c.thread()
	for _, p := range points {
		var owned spans
		switch {
		case p == Point{}:
			owned = spans{{0, c.journal.Len() - 1}}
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
