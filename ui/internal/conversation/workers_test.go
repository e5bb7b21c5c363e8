package conversation_test

import (
	"testing"

	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/runner"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/record"
)

// idlePlan leaves a plan with open steps, and no run.
func (r *rig) idlePlan(steps ...string) {
	r.plan(steps...)
	r.Interrupt()
	r.done()
}

func (r *rig) workerOn(step int) parallel.Status {
	r.t.Helper()
	for _, w := range r.Workers.List() {
		if w.Step == step {
			return w
		}
	}
	r.t.Fatal("no worker is on step", step)
	return parallel.Status{}
}

func TestOneWorkerIsSteeredAndReadWhileAnotherIsStopped(t *testing.T) {
	r := newRig(t, "auto")
	r.idlePlan("a: test -e a", "b: test -e b")
	r.ok(command.Delegate(r.Conversation, 1, 1, 2))
	a, b := r.asked("step: a"), r.asked("step: b")
	r.want(r.states(), "[delegated delegated]")
	b.bash("touch b")
	r.asked("step: b")
	r.ok(r.Workers.Stop(r.workerOn(2).ID))
	r.ok(r.Workers.Steer(r.workerOn(1).ID, "Be quick."))
	a.bash("touch a")
	a = r.asked("step: a")
	r.wantIn(a.all, "Be quick.")
	transcript := must(r.Workers.Read(r.workerOn(1).ID))
	r.want(len(transcript.Thread.Messages()), 4)
	r.ok(transcript.Close())
	a.say("Made.")
	r.done()
	r.want(r.states(), "[proved in_progress]")
	r.want(r.files(), "[a]")
	r.want([]any{r.workerOn(1).State, r.workerOn(2).State}, "[merged stopped]")
}

func TestAStepHandedOutDuringARunIsMergedWhenTheModelStops(t *testing.T) {
	r := newRig(t, "auto")
	lead := r.plan("a: test -e a", "b: test -e b")
	r.ok(command.Delegate(r.Conversation, 1, 2))
	r.asked("step: b").bash("touch b")
	r.asked("step: b").say("Made.")
	next(r, func(w parallel.Status) bool { return w.State == parallel.Passed })
	lead.bash("touch a")
	lead = r.lead()
	r.want(r.files(), "[a]")
	lead.say("Mine is done.")
	lead = r.lead()
	r.wantIn(lead.all, "Step 2 is merged")
	lead.say("Done.")
	r.done()
	r.want(r.states(), "[proved proved]")
}

func TestAnInterruptStopsEveryWorkerAndKeepsWhatHadPassed(t *testing.T) {
	r := newRig(t, "auto")
	r.plan("a: test -e a", "b: test -e b")
	r.ok(command.Delegate(r.Conversation, 1, 1, 2))
	r.asked("step: a").bash("touch a")
	r.asked("step: a").say("Made.")
	next(r, func(w parallel.Status) bool { return w.State == parallel.Passed })
	r.asked("step: b").bash("touch b; sleep 600")
	r.Interrupt()
	r.want(r.done().Reason, protocol.Interrupted)
	r.want(r.files(), "[]")
	r.resume()
	r.want(r.states(), "[in_progress in_progress]")
	r.ok(r.Send(runner.Prompt{Text: "Go on."}))
	r.wantIn(r.lead().all, "Its work is now merged")
	r.want(r.files(), "[a]")
}

func TestAWorkersApprovalNamesItsStepAndFollowsTheMode(t *testing.T) {
	r := newRig(t, "ask")
	r.idlePlan("a", "b")
	r.ok(command.Delegate(r.Conversation, 1, 2))
	r.asked("step: b").call("write", object{"path": "b", "content": ""})
	approval := next[protocol.Approval](r)
	r.want([]any{approval.Step, approval.Worker, approval.Path}, "[2 1 b]")
	r.ok(r.Workspace.Gate.SetMode(permit.Edits))
	r.asked("step: b").say("Made.")
	r.done()
	r.want(r.states(), "[in_progress completed]")
}

func TestAttemptsAtAStepMergeOneAndItRewinds(t *testing.T) {
	r := newRig(t, "auto")
	r.idlePlan("a: test -e a")
	r.ok(command.Delegate(r.Conversation, 3, 1))
	winner := r.asked("step: a")
	r.asked("step: a").bash("touch other; sleep 600")
	r.asked("step: a")
	winner.bash("touch a")
	r.asked("step: a").say("Made.")
	r.done()
	r.want(r.states(), "[proved]")
	r.want(r.files(), "[a]")
	r.rewind(1, record.Rewind{Files: true, Chat: true})
	r.want(r.states(), "[in_progress]")
	r.want(r.files(), "[]")
}
