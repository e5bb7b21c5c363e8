package parallel

import (
	"context"
	"fmt"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/copies"
)

func TestTheBestAttemptIsMerged(t *testing.T) {
	const mend, weaken, idle = "echo right > data.txt", "echo wrong > tests/expected", "touch idle"
	for name, c := range map[string]struct {
		attempts      []string
		acceptsDoubt  bool
		states, files string
	}{
		"one that is proved stops the rest": {[]string{weaken, idle, mend, mend}, false, "outdone failed merged stopped", "right\nright\n"},
		"a doubtful one is not merged":      {[]string{weaken, idle}, false, "failed failed", "wrong\nright\n"},
		"unless the user accepts that":      {[]string{weaken, idle}, true, "merged failed", "wrong\nwrong\n"},
	} {
		t.Run(name, func(t *testing.T) {
			const check = "cmp data.txt tests/expected"
			r := newRig(t, "mkdir tests; echo wrong > data.txt; echo right > tests/expected")
			team := Team{Ledger: r.ledger, Pool: NewPool(1), Merger: r.merger, Copies: copies.New(r.Journal, r.State+"/copies"), Judge: &proof.Judge{Files: r.Journal.Files(), Try: r.try}}
			defer team.Copies.Close()
			work := func(ctx context.Context, w *Worker, in *copies.Copy) (report Report, err error) {
				p := &todotest.Project{T: t, Root: in.Root, Journal: in.Journal("child")}
				start := p.Tree()
				p.Record(c.attempts[w.Status().Attempt-1])
				report.Failure = p.Sh(check + " || true")
				report.Delivery, err = Deliver(ctx, ledger.New(&agent.Thread{}, p.Journal, nil), start, check)
				return report, err
			}
			r.Perform(r.ledger.Thread, &todotest.Events{}, func(ctx context.Context, run *agent.Run) {
				team.Do(ctx, run, Assignment{Terms: r.terms(check), Attempts: len(c.attempts), AcceptsDoubt: c.acceptsDoubt, Work: work})
			})
			var states []State
			for _, status := range team.Pool.List() {
				states = append(states, status.State)
			}
			todotest.Equal(t, fmt.Sprint(states), "["+c.states+"]")
			r.Want("cat data.txt tests/expected", c.files)
		})
	}
}
