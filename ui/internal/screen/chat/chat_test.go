package chat

import (
	"encoding/json"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/screentest"
)

type rig struct {
	Pane
	tracker calls.Tracker
}

// call starts a call, and returns what ends it.
func (r *rig) call(id, parent, name, args string) func(agent.ResultEvent) {
	r.StartCall(r.tracker.Start(protocol.Call{CallEvent: agent.CallEvent{ID: id, Parent: parent, Name: name, Args: json.RawMessage(args)}}))
	return func(result agent.ResultEvent) {
		result.ID = id
		r.FinishCall(r.tracker.Finish(result))
	}
}

func (r *rig) view(width int) []string { return r.List.View(width, 40, false) }

func TestARunOfReadsIsOneLineAndAFailedOneIsNotHidden(t *testing.T) {
	var r rig
	r.call("1", "", "read", `{"path":"a.go"}`)(agent.ResultEvent{})
	r.call("2", "", "read", `{"path":"目录/b.go"}`)(agent.ResultEvent{})
	r.call("3", "", "grep", `{"pattern":"TODO"}`)(agent.ResultEvent{})
	screentest.Shows(t, r.view(80), "Read a.go, 目录/b.go · Searched for TODO")
	screentest.Shows(t, r.view(30), "Read 2 files · 1 search")
	r.call("4", "", "read", `{"path":"c.go"}`)(agent.ResultEvent{Failed: true, Output: "Error: c.go does not exist"})
	screentest.Shows(t, r.view(80), "✗ read c.go c.go does not exist", "!Error:")
}

func TestACheckSpeaksForItsStep(t *testing.T) {
	var r rig
	update := r.call("1", "", "todo_update", `{"id":3,"status":"completed"}`)
	check := r.call("2", "1", "bash", `{"command":"go test"}`)
	r.tracker.Progress(agent.ProgressEvent{ID: "2", Text: "10%\r90%"})
	screentest.Shows(t, r.view(60), "Check of #3 go test", "│ 90%")
	check(agent.ResultEvent{Failed: true, Output: "1\n2\n3\n4\n5\n6\n7\nwant 4\n[exit code 1]"})
	update(agent.ResultEvent{Failed: true})
	screentest.Shows(t, r.view(60), "✗ Check of #3 failed", "3 more lines", "want 4", "!│ 3", "!The plan was not changed")
}

func TestWhatCairnTellsTheModelIsInWordsForPeople(t *testing.T) {
	var r rig
	r.AddUser(agent.UserEvent{Source: "reminder", Text: "Goal: fix it" + todo.NoPlanReminder})
	screentest.Shows(t, r.view(60), "!Reminded")
	r.AddUser(agent.UserEvent{Source: "reminder", Text: "<reminder>Update your todos.</reminder>"})
	r.AddUser(agent.UserEvent{Source: "mode", Text: "Plan mode: change nothing."})
	screentest.Shows(t, r.view(60), "Reminded the model", "which mode is on", "!<reminder>", "!mode:")
}

func TestARetryDropsOnlyTheReplyThatFailed(t *testing.T) {
	var r rig
	r.AddText("Kept.")
	r.call("1", "", "todo_update", `{"id":1,"status":"in_progress"}`)(agent.ResultEvent{})
	r.AddText("Half an ans")
	r.DropReply()
	r.AddDone(protocol.Done{Reason: protocol.Finished, Receipt: protocol.Receipt{Steps: []todo.Step{{ID: 1, Status: todo.Pending}}}})
	screentest.Shows(t, r.view(60), "Kept.", "!Half", "!Took")
}
