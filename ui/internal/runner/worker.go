package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/check"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/record"
)

// job is what a worker's model is given.
type job struct {
	// step has the id 0 for the whole prompt.
	step  todo.Step
	named namedAgent
	// prompt is sent after history. Either may be empty.
	prompt  string
	history []agent.Message
}

// workInCopy has a worker do a job, in a conversation of its own. Its calls show under the call in ctx, if there is one.
func (r *runner) workInCopy(ctx context.Context, w *parallel.Worker, in *copies.Copy, j job) (report parallel.Report, err error) {
	fork, err := r.shared.Workspace.Fork(in)
	if err != nil {
		return report, err
	}
	defer fork.Close()
	stored, err := r.shared.Record.ChildIn(in)
	if err != nil {
		return report, err
	}
	fork.Gate.UseJournal(stored.Ledger.Journal)
	child := r.newChild(Worker, j.named, fork, stored)
	child.shared.Steering = r.shared.Workers.steeringOf(w.Status().ID)
	child.shared.checks = &check.Runner{Versions: stored.Ledger.Versions, Alone: true}
	j.step.Check = fork.Here(j.step.Check)
	child.goal.step = func() todo.Step { return j.step }
	child.out = forwardWorker(w, agent.RunFrom(ctx), agent.CallID(ctx))
	defer func() {
		err = errors.Join(err, r.shared.Record.Costs.Save(j.step.ID, record.Work{Usage: child.findings.usage, Took: time.Since(child.begun)}), stored.Close())
	}()
	w.Update(func(s *parallel.Status) {
		s.State, s.Conversation, s.Begun = parallel.Working, stored.ID(), child.begun
	})
	return child.doJob(ctx, j)
}

func (r *runner) doJob(ctx context.Context, j job) (report parallel.Report, err error) {
	l := r.shared.Record.Ledger
	start := l.Versions.Look(ctx)
	worker, err := r.assembleWorker(j.step.ID == 0)
	if err = errors.Join(start.Err, err, l.Thread.Append(j.history...)); err != nil {
		return report, err
	}
	runErr := r.stream(ctx, worker, r.shared.Workspace.Here(j.prompt))
	report.Text, report.Output = r.findings.text, r.findings.output
	if j.step.Check != "" && !r.goal.passed() {
		report.Failure = "`" + j.step.Check + "` fails:\n" + r.goal.ran.Output
	}
	report.Delivery, err = parallel.Deliver(context.WithoutCancel(ctx), l, start.Tree, j.step.Check)
	return report, errors.Join(runErr, err)
}

// forwardWorker passes on what the user should see of a worker's run, as its step's. Its changes are
// not the project's until they are merged.
func forwardWorker(w *parallel.Worker, parent *agent.Run, callID string) func(agent.Event) {
	id, step := w.Status().ID, w.Status().Step
	prefix := fmt.Sprintf("%s/%d/", callID, id)
	forward := forwardTo(parent, callID, prefix)
	return func(event agent.Event) {
		switch e := event.(type) {
		case ledger.Changed:
		case protocol.Call:
			e.ID, e.Parent, e.Step, e.Worker = prefix+e.ID, callID, step, id
			parent.Emit(e)
			w.Update(func(s *parallel.Status) { s.Call = callLine(e.CallEvent) })
		case protocol.Usage:
			e.Step = step
			parent.Emit(e)
			w.Update(func(s *parallel.Status) { s.Usage = s.Usage.Add(e.Usage) })
		case protocol.Approval:
			e.Step, e.Worker, e.CheckOf = step, id, 0
			if e.Command != "" && e.Command == todo.Load(parent.Thread).Step(step).Check {
				e.CheckOf = step
			}
			forward(e)
		default:
			forward(event)
		}
	}
}

// callLine names a call with what it is about.
func callLine(call agent.CallEvent) string {
	var args struct{ Command, Pattern, Path, URL string }
	_ = json.Unmarshal(call.Args, &args) // the name will do
	about := strings.Fields(cmp.Or(args.Command, args.Pattern, args.Path, args.URL))
	return strings.TrimSpace(fmt.Sprintf("%s %.200s", call.Name, strings.Join(about, " ")))
}
