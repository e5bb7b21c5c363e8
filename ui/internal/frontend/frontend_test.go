package frontend

import (
	"fmt"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
)

func TestAPlanThatALaterOneHasOvertakenIsDropped(t *testing.T) {
	var link Link
	var heard []int64
	link.Listen(func(event agent.Event) { heard = append(heard, event.(todo.Event).Revision) })
	for _, revision := range []int64{2, 1, 2, 3} {
		link.Emit(todo.Event{Revision: revision})
	}
	if got := fmt.Sprint(heard); got != "[2 2 3]" {
		t.Errorf("heard %s", got)
	}
}

func TestANoticeIsShownOnce(t *testing.T) {
	var notices Notices
	shown := ""
	for _, text := range []string{"a", "b", "a"} {
		notices.AddText(text)
		notices.Show(func(event agent.Event) { shown += event.(agent.NoticeEvent).Text })
	}
	if shown != "ab" {
		t.Errorf("got %q", shown)
	}
}

func TestAPlansApprovalsEndWithItAndTheUsualTestsAskOnce(t *testing.T) {
	var checks ApprovedChecks
	checks.Approve([]todo.Step{{Check: "narrow"}})
	asked := 0
	for _, answered := range []bool{false, true, true} {
		checks.AskOnce("usual", func() (bool, bool) { asked++; return answered, answered })
	}
	during := checks.Has("narrow")
	checks.EndPlan()
	if !during || checks.Has("narrow") || !checks.Has("usual") || asked != 2 {
		t.Errorf("during the plan: %v; after it: %v and %v; asked %d times", during, checks.Has("narrow"), checks.Has("usual"), asked)
	}
}
