package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/tools/snapshot"
)

func TestMain(m *testing.M) { todotest.Main(m) }

type rig struct {
	*todotest.Project
	ledger *Ledger
	memory agent.Memory
	events todotest.Events
}

func newRig(t *testing.T, script string) *rig {
	t.Parallel()
	r := &rig{Project: todotest.New(t, script)}
	r.ledger = New(todotest.Must(agent.OpenThread(t.Context(), &r.memory, "one")), r.Journal, nil)
	todotest.Check(r.ledger.Points.MarkPrompt())
	return r
}

func (r *rig) perform(work func(context.Context, *agent.Run)) {
	r.Perform(r.ledger.Thread, &r.events, work, r.ledger.Tracker.Snapshots(todotest.Anywhere))
}

func (r *rig) do(call agent.Call) {
	r.perform(func(ctx context.Context, run *agent.Run) { run.Do(ctx, call) })
}
func (r *rig) bash(command string)  { r.do(todotest.Bash(command)) }
func (r *rig) check(command string) { r.do(todo.CheckCall(todo.Step{Check: command})) }

// start adds a step, and makes it the one in progress.
func (r *rig) start(content string) {
	r.ledger.Follow(todotest.Must(todo.Edit(r.ledger.Thread, func(p *todo.Plan) error {
		for i := range p.Steps {
			p.Steps[i].Status = todo.Completed
		}
		_, err := p.Add(len(p.Steps), content)
		p.Start()
		return err
	})))
}

func (r *rig) want(point Point, paths string) {
	r.T.Helper()
	changes := todotest.Must(r.ledger.Work.Changes(point))
	todotest.Equal(r.T, strings.Join(snapshot.Paths(changes), " "), paths)
}

func TestEachChangeIsItsStepsAndItsPrompts(t *testing.T) {
	r := newRig(t, "")
	r.bash("touch early")
	todotest.Equal(t, r.ledger.Work.Stepless(), []int{0})
	r.start("a")
	r.bash("touch a")
	r.Sh("touch mine")
	todotest.Check(r.ledger.Points.MarkPrompt())
	r.start("b")
	r.bash("touch b")
	r.want(Point{Step: 1}, "a early")
	r.want(Point{Step: 2}, "b")
	r.want(Point{Prompt: 1}, "a early")
	r.want(Point{Prompt: 2}, "b")
	todotest.Equal(t, len(r.ledger.Work.Stepless()), 0)
	todotest.Equal(t, todotest.EventsOf[Changed](&r.events)[2], Changed{[]string{"b"}, 2})
	if _, _, err := r.ledger.Work.Diff(Point{Step: 3}); !errors.Is(err, ErrNoPoint) {
		t.Error(err)
	}
}

func TestWhatChangesDuringACheckIsNobodysWorkAndARewindLeavesIt(t *testing.T) {
	r := newRig(t, "echo old > notes; touch doomed")
	r.start("a")
	r.bash("touch a")
	r.check("echo mine > notes; touch new; rm doomed")
	r.bash("touch b")
	r.want(Point{Step: 1}, "a b")
	r.want(Point{Prompt: 1}, "a b")
	todotest.Equal(t, fmt.Sprint(r.ledger.Work.Stretches(r.ledger.Plan().Steps)), "[{1 false [0]} {0 true [1]} {1 false [2]}]")

	plan := todotest.Must(r.Journal.Restore(t.Context(), 0, snapshot.RestoreOptions{}))
	todotest.Equal(t, plan.DuringChecks, []string{"new", "notes"})
	r.Want("ls; cat notes", "doomed\nnew\nnotes\nmine\n")
	r.want(Point{Step: 1}, "")
}

func TestPointsAreFoundAgain(t *testing.T) {
	r := newRig(t, "")
	r.bash("touch small")
	todotest.Check(r.ledger.Points.MarkAsPrompt(7, 1))
	r.start("a")
	r.bash("touch a")
	records := todotest.Must(r.memory.Load(t.Context(), "one"))
	todotest.Equal(t, len(Marks(records)), 2)
	todotest.Equal(t, todotest.Must(r.ledger.Points.Find(records, Point{Step: 1})).Journal, 1)
	todotest.Equal(t, todotest.Must(r.ledger.Points.Find(records, Point{Step: 7})), Marks(records)[0])
	for text, want := range map[string]Point{"": {}, "3": {Step: 3}, "p2": {Prompt: 2}} {
		todotest.Equal(t, todotest.Must(ParsePoint(text)), want)
	}
	for _, bad := range []string{"0", "p", "-1", "step"} {
		if _, err := ParsePoint(bad); err == nil {
			t.Error(bad)
		}
	}
}

func TestAVersionIsTheSameWheneverTheFilesAre(t *testing.T) {
	r := newRig(t, "echo 1 > f")
	version := func() int { return r.ledger.Versions.Look(t.Context()).Version }
	first := version()
	r.Sh("echo 2 > f")
	todotest.Equal(t, version() == first, false)
	r.bash("echo 1 > f")
	todotest.Equal(t, version(), first)
}

func TestAHunkIsTakenBackAsItsStepsOwnChange(t *testing.T) {
	r := newRig(t, "seq 9 > f")
	r.start("a")
	r.bash("perl -pi -e 's/1/one/;s/9/nine/' f")
	r.start("b")
	r.bash("perl -pi -e s/5/five/ f")
	v := todotest.Must(r.ledger.Reverse(Hunk{Point: Point{Step: 1}, Path: "f", Above: 8, Old: "9\n", New: "nine\n"}))
	apply := func() (err error) {
		r.perform(func(ctx context.Context, run *agent.Run) { err = r.ledger.Apply(ctx, run, v) })
		return err
	}
	todotest.Check(apply())
	r.Want("grep -v '^[2-8]' f", "one\nfive\n9\n")
	diff, _, _ := r.ledger.Work.Diff(Point{Step: 1})
	todotest.Equal(t, strings.Contains(diff, "+one") && !strings.Contains(diff, "nine"), true)
	r.Sh("perl -pi -e s/9/mine/ f")
	todotest.Holds(t, fmt.Sprint(apply()), "have been changed since")
}

func TestSpans(t *testing.T) {
	s := spans{}.with(5).with(1, 2, 9).with(3, 4, 2)
	todotest.Equal(t, s, spans{{1, 5}, {9, 9}})
	todotest.Equal(t, []bool{s.has(0), s.has(1), s.has(5), s.has(6), s.has(9), s.has(10)}, []bool{false, true, true, false, true, false})
}
