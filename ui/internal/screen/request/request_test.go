package request

import (
	"fmt"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/screentest"
)

// rig is a queue with a clock that moves only when told, and a conversation that notes its answers.
type rig struct {
	Queue
	host    screentest.Host
	clock   time.Time
	answers []string
}

func newRig() *rig {
	r := &rig{clock: time.Now()}
	r.Queue = Queue{Host: &r.host, Waiting: func(string, bool) {}, Now: func() time.Time { return r.clock }}
	return r
}

func (r *rig) Approve(id protocol.RequestID, a permit.Answer) {
	r.answers = append(r.answers, fmt.Sprint(id, " ", a.Allow, a.Reason))
}
func (*rig) Mode() permit.Mode             { return permit.Ask }
func (*rig) SetMode(permit.Mode) error     { return nil }
func (*rig) UnapprovedChecks() []todo.Step { return nil }
func (*rig) ApproveChecks([]todo.Step)     {}
func (*rig) Workers() []parallel.Status    { return []parallel.Status{{ID: 7, Step: 2, Attempt: 3}} }

func (r *rig) ask(e protocol.Approval) { r.AddApproval(e, r, nil) }
func (r *rig) wait()                   { r.clock = r.clock.Add(time.Second) }
func (r *rig) press(names ...string)   { r.host.Press(func(msg tea.KeyMsg) { r.Press(msg) }, names...) }
func (r *rig) view() []string          { return r.View(80, 12, Focused).Lines }

func TestItWaitsForTheTypingToStop(t *testing.T) {
	r := newRig()
	r.Typed()
	r.ask(protocol.Approval{ID: 1})
	if r.MayTakeKeys() {
		t.Error("it took the keys in the middle of a sentence")
	}
	if r.wait(); !r.MayTakeKeys() {
		t.Error("it never took them")
	}
}

func TestAKeyMeantForOneRequestDoesNotAnswerTheNext(t *testing.T) {
	r := newRig()
	for id := range protocol.RequestID(3) {
		r.ask(protocol.Approval{ID: id + 1})
	}
	r.press("y", "y")
	r.wait()
	r.Withdraw(2)
	r.press("y")
	r.wait()
	r.press("n", "不要", "enter")
	if got := fmt.Sprint(r.answers); got != "[1 true 3 false不要]" {
		t.Errorf("got %s", got)
	}
}

func TestItSaysWhoAsksAndGivesOnlyAReasonThatIsNews(t *testing.T) {
	r := newRig()
	r.ask(protocol.Approval{ID: 1, Step: 2, Worker: 7, Question: permit.Question{Command: "make", Why: "no rule allows it", Routine: true}})
	r.ask(protocol.Approval{ID: 2, Step: 4, Question: permit.Question{Command: "make", Why: "it would run outside the sandbox"}})
	screentest.Shows(t, r.view(), "Step 2, attempt 3: Run this command?", "1 more waiting", "$ make", "!no rule")
	r.press("y")
	screentest.Shows(t, r.view(), "Step 4: Run this command?", "outside the sandbox")
}
