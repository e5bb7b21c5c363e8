package conversation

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
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// assignment is what a worker is to do.
type assignment struct {
	// step has ID 0 for the whole prompt.
	step todo.Step
	role role
	// prompt is sent after history. Either may be empty.
	prompt  string
	history []agent.Message
}

// outcome is how a worker's run ended.
type outcome struct {
	worker *worker
	// err is why it stopped short, and failure what its check said if that fails.
	err     error
	failure string
	done    protocol.Done
	// tree is its copy as it left it.
	tree     snapshot.Tree
	delivery record.Delivery
}

func (o outcome) passed() bool { return o.err == nil && o.failure == "" }

// hire adds a worker that waits for its turn, and returns the context of its work.
func (t *turn) hire(ctx context.Context, step, attempt int) (context.Context, *worker) {
	w := &worker{status: protocol.Worker{Step: step, Attempt: attempt, State: protocol.WorkerWaiting},
		conversation: &Conversation{engine: t.engine, front: t.front, structured: t.structured, cfg: t.Config(), model: t.currentModel()}}
	ctx, w.stop = context.WithCancelCause(ctx)
	t.crew.add(w)
	agent.RunFrom(ctx).Emit(w.current())
	return ctx, w
}

func (w *worker) moveTo(run *agent.Run, state protocol.WorkerState) {
	run.Emit(w.update(func(status *protocol.Worker) { status.State = state }))
}

// work has w do an assignment in a copy of the project as it is when its turn comes.
// onPass is called before the next worker gets its place.
func (t *turn) work(ctx context.Context, w *worker, a assignment, onPass func(outcome)) outcome {
	o := outcome{worker: w}
	leave, err := t.crew.enterInTurn(ctx, w, t.Config().Parallel)
	o.err = err
	if err == nil {
		defer leave()
		o = t.workInCopy(ctx, w, a)
	}
	w.end(ctx, &o)
	if o.passed() {
		onPass(o)
	}
	return o
}

func (t *turn) workInCopy(ctx context.Context, w *worker, a assignment) outcome {
	o := outcome{worker: w}
	o.err = t.inCopy(ctx, w, func(child *turn, base snapshot.Tree) error {
		runErr := child.runAssignment(ctx, a)
		o.done = child.done
		if a.step.Check != "" && !child.check.passed {
			o.failure = "`" + a.step.Check + "` fails:\n" + child.check.output
		}
		var err error
		o.delivery, o.tree, err = child.record.Delivery(context.WithoutCancel(ctx), base, a.step.Check)
		o.delivery.Step = a.step.ID
		return errors.Join(runErr, err)
	})
	return o
}

func (w *worker) end(ctx context.Context, o *outcome) {
	state := protocol.WorkerPassed
	if o.err != nil && ctx.Err() != nil {
		state, o.err = protocol.WorkerStopped, context.Cause(ctx)
	} else if !o.passed() {
		state = protocol.WorkerFailed
	}
	run := agent.RunFrom(ctx)
	run.Emit(w.update(func(status *protocol.Worker) { status.State, status.Ended = state, time.Now() }))
	for _, prompt := range w.conversation.takeSteering() {
		run.Emit(agent.NoticeEvent{Text: "Not sent, since the subagent has ended: " + prompt})
	}
}

// inCopy gives do a run of w's conversation in a new copy, and clears all that up afterwards.
func (t *turn) inCopy(ctx context.Context, w *worker, do func(child *turn, base snapshot.Tree) error) (err error) {
	state := t.record.Look(ctx)
	if state.Err != nil {
		return fmt.Errorf("the project could not be copied: %w", state.Err)
	}
	in, err := t.record.Copy(ctx, state.Tree)
	if err != nil {
		return err
	}
	defer in.Release()
	c := w.conversation
	if c.workspace, err = t.workspace.Fork(in); err != nil {
		return err
	}
	defer c.workspace.Close()
	if c.record, err = t.record.ChildIn(in); err != nil {
		return err
	}
	child := c.newTurn()
	defer func() {
		err = errors.Join(err, t.record.SaveWork(w.current().Step, record.Work{Usage: child.usage, Took: time.Since(child.begun)}), c.record.Close())
		c.workspace, c.record = nil, nil // the worker is listed for as long as the conversation is open
	}()
	run := agent.RunFrom(ctx)
	child.out = w.forwardTo(run, agent.CallID(ctx))
	run.Emit(w.update(func(status *protocol.Worker) {
		status.State, status.Conversation, status.Begun = protocol.WorkerWorking, c.record.ID(), child.begun
	}))
	base := c.record.Look(ctx)
	if base.Err != nil {
		return base.Err
	}
	return do(child, base.Tree)
}

func (t *turn) runAssignment(ctx context.Context, a assignment) error {
	ctx = t.take(ctx, a.role)
	t.assigned = &a.step
	if err := t.record.Thread().Append(a.history...); err != nil {
		return err
	}
	built, err := t.assembleWorker(ctx)
	if err != nil {
		return err
	}
	return t.streamAgent(ctx, built, t.workspace.Here(a.prompt))
}

// forwardTo passes on what the user should see of the worker's run, as its step's. Its changes are
// not the project's until they are merged.
func (w *worker) forwardTo(parent *agent.Run, callID string) func(agent.Event) {
	id, step := w.current().ID, w.current().Step
	prefix := fmt.Sprintf("%s/%d/", callID, id)
	forward := forwardTo(parent, callID, prefix)
	return func(event agent.Event) {
		switch e := event.(type) {
		case protocol.Changed:
		case protocol.Call:
			e.ID, e.Parent, e.Step = prefix+e.ID, callID, step
			parent.Emit(e)
			parent.Emit(w.update(func(status *protocol.Worker) { status.Call = callLine(e.CallEvent) }))
		case protocol.Usage:
			e.Step = step
			parent.Emit(e)
			parent.Emit(w.update(func(status *protocol.Worker) { status.Usage = status.Usage.Add(e.Usage) }))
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
