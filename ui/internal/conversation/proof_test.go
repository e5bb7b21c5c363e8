package conversation_test

import (
	"testing"

	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/runner"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/record"
)

func (r *rig) oneStep(check, work string) {
	r.plan("do it: " + check).bash(work)
	r.lead().say("Done.")
	r.done()
}

// standBy has the model, which is sent back for a changed test, keep it.
func (r *rig) standBy() {
	again := r.lead()
	r.wantIn(again.all, "because you changed tests, in test_code")
	again.say("The test was wrong.")
}

func TestChangedTestsAreShownAndCanBeAcceptedAfterAResume(t *testing.T) {
	r := newRig(t, "auto")
	r.put("code", "old\n")
	r.put("test_code", "old\n")
	r.plan("do it: cmp code test_code").bash("echo new | tee code > test_code")
	r.lead().say("Done.")
	r.standBy()
	r.want(r.done().Reason, protocol.Unfinished)
	r.resume()
	r.want(r.states(), "[doubtful]")
	diff, _, err := command.ChangedTests(r.Conversation, 1)
	r.ok(err)
	r.wantIn(diff, "+++ b/test_code\n@@ -1 +1 @@\n-old\n+new\n")
	r.ok(command.AcceptTests(r.Conversation, 1))
	r.done()
	r.want(r.states(), "[proved]")
}

func TestAnAcceptedTestThatChangesAgainIsDoubtedAgain(t *testing.T) {
	r := newRig(t, "auto")
	r.put("code", "old\n")
	r.put("test_code", "old\n")
	r.SetCheck("cmp code test_code")
	for _, word := range []string{"new", "newer"} {
		r.ok(r.Send(runner.Prompt{Text: "LEAD"}))
		r.lead().bash("echo " + word + " | tee code > test_code")
		r.lead().say("Done.")
		r.standBy()
		r.want(r.done().Proof, todo.Doubtful)
		r.ok(command.AcceptTests(r.Conversation, 0))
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
			work := func(command string, want todo.Proof) {
				r.ok(r.Send(runner.Prompt{Text: "LEAD"}))
				r.lead().bash(command)
				r.lead().say("Done.")
				if want == todo.Doubtful {
					r.standBy()
				}
				r.done()
				r.want(r.Prover.OfGoal().Proof, want)
			}
			work("echo wrong > test_code", todo.Doubtful)
			if name == "accepted" {
				r.ok(command.AcceptTests(r.Conversation, 0))
				r.done()
			}
			work("echo right | tee code > test_code", want)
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
	r.want(r.Record.Plan().Steps[0].Proving, false)
}

func TestTheUsersEditAndARewindBothMakeAVerdictStale(t *testing.T) {
	r := newRig(t, "auto")
	r.oneStep("test -s a", "echo x > a")
	r.put("a", "")
	command.Refresh(t.Context(), r.Conversation)
	r.want(r.states(), "[stale]")
	r.put("a", "x\n")
	command.Refresh(t.Context(), r.Conversation)
	r.want(r.states(), "[proved]")
	r.rewind(1, record.Rewind{Files: true})
	r.want(r.states(), "[stale]")
	r.ok(command.Undo(r.Conversation, false, r.rewound()))
	r.Wait()
	r.want(r.states(), "[proved]")
	r.put("a", "")
	r.ok(command.Recheck(r.Conversation))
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
	r.User.Requests.Approve(next[protocol.Approval](r).ID, permit.Answer{Allow: true, Edited: new("true")})
	again := r.lead()
	r.want(r.states(), "[in_progress]")
	again.say("Done.")
	r.User.Requests.Approve(next[protocol.Approval](r).ID, permit.Answer{Allow: true})
	r.done()
	r.want(r.states(), "[proved]")
}
