package prover

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/check"
	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

func TestMain(m *testing.M) { todotest.Main(m) }

// suite passes if each line of the tests is a line of the data.
const suite = "test -z \"$(cat tests/* | grep -vxFf data.txt)\""

type rig struct {
	*todotest.Project
	ledger *ledger.Ledger
	prover *Prover
	memory agent.Memory
	events todotest.Events
	trials atomic.Int64
	// during, if it is set, is called in each trial.
	during func()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Project: todotest.New(t, "mkdir tests; echo old line | tee data.txt > tests/old")}
	r.ledger = ledger.New(todotest.Must(agent.OpenThread(t.Context(), &r.memory, "one")), r.Journal, nil)
	todotest.Check(r.ledger.Points.MarkPrompt())
	r.open()
	return r
}

// open stands for a new process.
func (r *rig) open() {
	r.prover = New(Config{Ledger: r.ledger, Emit: r.events.Emit, Try: func(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
		r.trials.Add(1)
		if r.during != nil {
			r.during()
		}
		output, passed := r.RunOn(ctx, check, tree)
		return proof.Trial{Passed: passed, Output: output}, nil
	}})
	r.T.Cleanup(r.prover.Stop)
}

func (r *rig) perform(work func(context.Context, *agent.Run, todo.Config)) {
	checks := &check.Runner{Versions: r.ledger.Versions}
	config := todo.Config{
		RunCheck: func(ctx context.Context, run *agent.Run, step todo.Step) todo.CheckRun {
			ran := checks.Run(ctx, run, step)
			ran.Proving = true
			return ran
		},
		Version: func(ctx context.Context) int { return r.ledger.Versions.LookForCheck(ctx).Version },
		OnChange: func(plan todo.Plan) {
			r.ledger.Follow(plan)
			r.prover.Follow()
		}}
	r.Perform(r.ledger.Thread, &r.events, func(ctx context.Context, run *agent.Run) { work(ctx, run, config) }, r.ledger.Tracker.Snapshots(todotest.Anywhere))
}

// begin does a step, and does not wait for its verdict.
func (r *rig) begin(work string) {
	r.perform(func(ctx context.Context, run *agent.Run, config todo.Config) {
		var id int
		todotest.Check(config.Change(run, func(p *todo.Plan) (err error) {
			id, err = p.Add(len(p.Steps), "step")
			p.Steps[len(p.Steps)-1].Check, p.Steps[len(p.Steps)-1].CheckBy = suite, todo.ByModel
			p.Start()
			return err
		}))
		run.Do(ctx, todotest.Bash(work))
		todotest.Must(config.Complete(ctx, run, id))
	})
}

func (r *rig) step(work string) {
	r.begin(work)
	<-r.prover.Idle()
}

func (r *rig) recheck() {
	r.perform(func(ctx context.Context, run *agent.Run, config todo.Config) { todotest.Must(config.Recheck(ctx, run)) })
	<-r.prover.Idle()
}

func tested(name string) string {
	return fmt.Sprintf("echo %s line | tee -a data.txt > tests/%[1]s", name)
}

// want takes the proofs, and the steps that have been judged so far, in order.
func (r *rig) want(proofs, judged string) {
	r.T.Helper()
	var got, events []string
	for _, step := range r.ledger.Plan().Steps {
		got = append(got, string(step.Proof))
	}
	for _, e := range todotest.EventsOf[Event](&r.events) {
		events = append(events, fmt.Sprint(e.Step.ID))
	}
	todotest.Equal(r.T, strings.Join(got, " ")+"; "+strings.Join(events, " "), proofs+"; "+judged)
}

func TestAVerdictStandsThroughLaterSteps(t *testing.T) {
	r := newRig(t)
	for n := range 6 {
		r.step(tested(fmt.Sprint("s", n)))
	}
	r.Sh("echo mine > notes")
	r.recheck()
	r.want(strings.TrimSpace(strings.Repeat("proved ", 6)), "1 2 3 4 5 6")
	if trials := r.trials.Load(); trials > 4*6 { // with its own run in the project, that is five for a step
		t.Error(trials)
	}
}

func TestAVerdictEndsWhenItsOwnLinesOrATestAreChanged(t *testing.T) {
	for name, c := range map[string]struct{ later, proofs, judged string }{
		"a test is weakened": {"echo new line | tee tests/old > d; tail -n +2 data.txt >> d; mv d data.txt", "doubtful doubtful doubtful", "1 2 1 2 3"},
		"one step's line":    {"grep -v extra data.txt > d; mv d data.txt", "proved proved passed", "1 2 2 3"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.step(tested("a"))
			r.step(tested("b") + "; echo extra line >> data.txt")
			r.step(c.later)
			r.want(c.proofs, c.judged)
		})
	}
}

func TestVerdictsStandInANewProcessOnlyOnTheSameFiles(t *testing.T) {
	r := newRig(t)
	r.step(tested("a"))
	r.prover.Review()
	r.open()
	todotest.Equal(t, r.prover.Resume(t.Context()), false)
	r.step(tested("b"))
	r.want("proved proved", "1 2")

	r.Sh(": > tests/a")
	r.open()
	r.prover.Resume(t.Context())
	r.recheck()
	r.want("passed proved", "1 2 1 2")
}

func TestAVerdictThatWasLeftUnfinishedIsTakenUpAgain(t *testing.T) {
	r := newRig(t)
	stopped := make(chan struct{})
	r.during = func() { <-stopped }
	r.begin(tested("a"))
	r.prover.queue.cancelAll()
	close(stopped)
	r.prover.Stop()
	todotest.Equal(t, r.ledger.Plan().Steps[0].Proving, false)
	r.open()
	todotest.Equal(t, r.prover.Resume(t.Context()), true)
	<-r.prover.Idle()
	r.want("proved", "1")
}

func TestAVerdictThatComesAfterItsPlanWasClearedIsKept(t *testing.T) {
	r := newRig(t)
	cleared := make(chan struct{})
	r.during = func() { <-cleared }
	r.begin(tested("a"))
	todotest.Must(todo.Edit(r.ledger.Thread, func(p *todo.Plan) error { p.Steps = []todo.Step{}; return nil }))
	close(cleared)
	<-r.prover.Idle()
	step := Plans(r.ledger.Thread, todotest.Must(r.memory.Load(t.Context(), "one")))[0][0]
	todotest.Equal(t, fmt.Sprint(step.Proof, step.Proving), "provedfalse")
}

func TestAWeakCheckIsToldOfOnceAndTriedAgainWhenATestComes(t *testing.T) {
	r := newRig(t)
	r.step("echo a line >> data.txt")
	todotest.Equal(t, r.prover.TakeWeak()[0].ProofReason, todo.NotNeeded)
	r.step("echo a line > tests/a")
	r.step(tested("c"))
	todotest.Equal(t, r.ledger.Plan().Steps[0].Proof, todo.Proved)
	todotest.Equal(t, len(todotest.EventsOf[Event](&r.events)), 4)
}

func TestAFailureBesideACommandIsNoProof(t *testing.T) {
	var commands Commands
	var results []bool
	try := commands.steady(func(context.Context, string, snapshot.Tree) (proof.Trial, error) {
		disturbed := len(results) < 2
		if disturbed {
			commands.Begin()()
		}
		results = append(results, !disturbed)
		return proof.Trial{Passed: !disturbed}, nil
	})
	trial := todotest.Must(try(t.Context(), "", snapshot.Tree{}))
	todotest.Equal(t, fmt.Sprint(trial.Passed, results), "true [false false true]")
}

func TestDoubtEndsWhenTheUserAcceptsTheTests(t *testing.T) {
	r := newRig(t)
	r.step("echo new line | tee data.txt > tests/old")
	r.want("doubtful", "1")
	todotest.Equal(t, r.prover.MayDoubt(1, r.ledger.Versions.Last()), true)
	todotest.Equal(t, snapshot.Paths(r.prover.Doubts.Of(1)), []string{"tests/old"})
	todotest.Equal(t, todotest.Must(r.prover.Doubts.Accept(1)), true)
	r.prover.Forget(1)
	r.prover.Follow()
	<-r.prover.Idle()
	r.want("proved", "1 1")
	todotest.Equal(t, r.prover.MayDoubt(1, r.ledger.Versions.Last()), false)
}

func TestDoubtOnARunFallsOnTheStepThatChangedTheTest(t *testing.T) {
	r := newRig(t)
	r.step(tested("a"))
	r.step(tested("b") + "; rm tests/old")
	tests := todotest.Must(r.ledger.Work.Changes(ledger.Point{Step: 2}))[2:]
	todotest.Check(r.prover.DoubtRun(proof.Verdict{Verdict: todo.Verdict{Proof: todo.Doubtful}, Tests: tests}))
	steps := r.ledger.Plan().Steps
	todotest.Equal(t, []todo.Proof{steps[0].Proof, steps[1].Proof}, []todo.Proof{todo.Proved, todo.Doubtful})
	todotest.Equal(t, snapshot.Paths(r.prover.Doubts.Of(2)), []string{"tests/old"})
}
