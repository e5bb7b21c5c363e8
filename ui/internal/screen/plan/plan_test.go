package plan

import (
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/screentest"
)

// bareRecord is a plan whose steps have cost nothing and changed nothing.
type bareRecord struct{ plan todo.Plan }

func (*bareRecord) Plans() [][]todo.Step { return nil }

func (r *bareRecord) Plan() todo.Plan {
	return todo.Plan{Steps: append([]todo.Step(nil), r.plan.Steps...)}
}
func (*bareRecord) Work(int) record.Work                   { return record.Work{} }
func (*bareRecord) Changes(ledger.Point) bool              { return false }
func (*bareRecord) StepChange(int) ([]snapshot.File, bool) { return nil, false }

func newPane(steps ...todo.Step) (*Pane, *screentest.Host) {
	host, stored := &screentest.Host{}, &bareRecord{todo.Plan{Steps: steps}}
	p := New(host, stored, func(change func(*todo.Plan) error) error { return change(&stored.plan) })
	p.Refresh()
	return p, host
}

func TestTheVerdictsDifferWithoutColour(t *testing.T) {
	done := func(id int, proof todo.Proof) todo.Step {
		return todo.Step{ID: id, Content: "s", Status: todo.Completed, Verified: proof != "", Proof: proof, Failures: id / 4}
	}
	p, _ := newPane(done(1, todo.Proved), done(2, todo.Passed), done(3, todo.Doubtful), done(4, ""))
	screentest.Shows(t, p.View(40, 20), "✓✓ s #1 proved", "✓ s #2 passed", "✓? s #3 tests changed", "ctrl+t shows", "● s #4 claimed no change after 1 failure")
}

func TestEditsAreUndoneInTurn(t *testing.T) {
	p, host := newPane()
	press := func(names ...string) { host.Press(func(msg tea.KeyMsg) { keys.Run(msg, p.Keys()...) }, names...) }
	p.SetFocus(true)
	press("a", "甲", "enter", "a", "乙", "enter", "K", "c", "true", "enter")
	screentest.Shows(t, p.View(40, 20), "乙 #2 ▌ yours$ true ○ 甲 #1")
	press("d")
	screentest.Shows(t, p.View(40, 20), "!乙")
	p.UndoTo(2)
	screentest.Shows(t, p.View(40, 20), "甲 #1 ○ 乙 #2", "!true")
}

func TestACheckCountsAsShownOnlyIfAllOfItIs(t *testing.T) {
	for check, want := range map[string]bool{"go test": true, "go test\nrm x": false, strings.Repeat("long ", 9): false} {
		p, _ := newPane(todo.Step{ID: 1, Content: "s", Status: todo.Pending, Check: check})
		if p.View(40, 20); p.ShowsChecks(p.Steps()) != want {
			t.Errorf("%q: want %v", check, want)
		}
		if p.View(40, 1); p.ShowsChecks(p.Steps()) {
			t.Errorf("%q is below the view", check)
		}
	}
}

func TestEachAttemptShowsItsCallAndItsCost(t *testing.T) {
	p, _ := newPane(todo.Step{ID: 1, Content: "s", Status: todo.InProgress, Delegated: true})
	begun := time.Now().Add(-time.Hour)
	p.SetWorker(parallel.Status{ID: 1, Step: 1, State: parallel.Conflict})
	p.SetWorker(parallel.Status{ID: 2, Step: 1, Attempt: 1, State: parallel.Working, Call: "bash go test", Begun: begun, Usage: agent.Usage{Input: 1200}})
	p.SetWorker(parallel.Status{ID: 3, Step: 1, Attempt: 2, State: parallel.Waiting})
	screentest.Shows(t, p.View(50, 20), "bash go test 1.2k 1h00m", "2 waits its turn", "!conflict")
}
