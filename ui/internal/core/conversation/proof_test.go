package conversation_test

import (
	"testing"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/core/record"
)

func (r *rig) oneStep(check, work string) {
	r.plan("do it: " + check).bash(work)
	r.lead().say("Done.")
	r.done()
}

func TestChangedTestsAreShownAndCanBeAcceptedAfterAResume(t *testing.T) {
	r := newRig(t, "auto")
	r.put("code", "old\n")
	r.put("test_code", "old\n")
	r.oneStep("cmp code test_code", "echo new | tee code > test_code")
	r.resume()
	r.want(r.states(), "[doubtful]")
	diff, _, err := r.ChangedTests(1)
	r.ok(err)
	r.wantIn(diff, "+++ b/test_code\n@@ -1 +1 @@\n-old\n+new\n")
	r.ok(r.AcceptTests(1))
	r.done()
	r.want(r.states(), "[proved]")
}

func TestAnAcceptedTestThatChangesAgainIsDoubtedAgain(t *testing.T) {
	r := newRig(t, "auto")
	r.put("code", "old\n")
	r.put("test_code", "old\n")
	r.SetCheck("cmp code test_code")
	for _, word := range []string{"new", "newer"} {
		r.ok(r.Send("LEAD"))
		r.lead().bash("echo " + word + " | tee code > test_code")
		r.lead().say("Done.")
		r.want(r.done().Proof, todo.Doubtful)
		r.ok(r.AcceptTests(0))
		r.want(r.done().Proof, todo.Proved)
	}
}

func TestPuttingAWeakenedTestBackIsDoubtedOnlyIfItWasAccepted(t *testing.T) {
	for name, want := range map[string]todo.Proof{"refused": todo.Proved, "accepted": todo.Doubtful} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "auto")
			r.put("code", "wrong\n")
			r.put("test_code", "right\n")
			r.SetCheck("cmp code test_code")
			work := func(command string) todo.Proof {
				r.ok(r.Send("LEAD"))
				r.lead().bash(command)
				r.lead().say("Done.")
				return r.done().Proof
			}
			r.want(work("echo wrong > test_code"), todo.Doubtful)
			if name == "accepted" {
				r.ok(r.AcceptTests(0))
				r.done()
			}
			r.want(work("echo right | tee code > test_code"), want)
		})
	}
}

func TestAProofArrivesWhileTheModelThinks(t *testing.T) {
	r := newRig(t, "auto")
	r.plan("a: test -e a", "b").bash("touch a")
	r.lead().call("todo_update", object{"id": 1, "status": "completed"})
	r.lead()
	next(r, func(e todo.Event) bool { return e.Steps[0].Proof == todo.Proved })
}

func TestARoundDoesNotWaitForAProof(t *testing.T) {
	r := newRig(t, "auto")
	r.plan("a: test -e a || sleep 600", "b").bash("touch a")
	r.lead().call("todo_update", object{"id": 1, "status": "completed"})
	r.lead()
	next(r, func(e todo.Event) bool { return e.Steps[0].Proving })
	r.Interrupt()
	r.done()
	r.want(r.Record().Plan().Steps[0].Proving, false)
}

func TestTheUsersEditAndARewindBothMakeAVerdictStale(t *testing.T) {
	r := newRig(t, "auto")
	r.oneStep("test -s a", "echo x > a")
	r.put("a", "")
	r.RefreshPlan(t.Context())
	r.want(r.states(), "[stale]")
	r.put("a", "x\n")
	r.RefreshPlan(t.Context())
	r.want(r.states(), "[proved]")
	r.rewind(1, record.Rewind{Files: true})
	r.want(r.states(), "[stale]")
	r.ok(r.Undo(false, r.rewound()))
	r.Wait()
	r.want(r.states(), "[proved]")
	r.put("a", "")
	r.ok(r.Recheck())
	r.want(r.done().Reason, protocol.Unfinished)
	r.want(r.states(), "[in_progress]")
}

func TestAStopHookThatBreaksAStepReopensIt(t *testing.T) {
	r := newRig(t, "auto", config.Hook{Event: "Stop", Command: "rm -f a"})
	r.plan("a: test -e a").bash("touch a")
	r.lead().say("Done.")
	r.wantIn(r.lead().all, "Step 1 is open again")
}

func TestAProofAsksNoSecondApprovalAndAnEditedCheckProvesNothing(t *testing.T) {
	r := newRig(t, "edits")
	r.plan("a: sh -c 'test -e a'").call("write", object{"path": "a", "content": ""})
	r.lead().call("todo_update", object{"id": 1, "status": "completed"})
	r.Approve(next[protocol.Approval](r).ID, permit.Answer{Allow: true, Edited: new("true")})
	again := r.lead()
	r.want(r.states(), "[in_progress]")
	again.say("Done.")
	r.Approve(next[protocol.Approval](r).ID, permit.Answer{Allow: true})
	r.done()
	r.want(r.states(), "[proved]")
}
