package check

import (
	"context"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

func TestMain(m *testing.M) { todotest.Main(m) }

// user stands for someone who acts while the check runs in the project itself.
func user(script string) string { return "{ test ${PWD##*/} != project || { " + script + "; }; }" }

func TestAPassBelongsToTheFilesThatTheCheckBeganWith(t *testing.T) {
	const passes, fails, nothing = "passes", "fails", "shows nothing"
	for name, c := range map[string]struct {
		check    string
		noCopies bool
		wrote    []string
		want     string
		// runs counts those in the project, when the check is asked for twice.
		runs string
	}{
		"nothing changes":              {check: "grep -q good f", want: passes, runs: "2"},
		"the user breaks it":           {check: "grep -q good f && " + user("echo bad > f"), want: fails, runs: "3"},
		"the user saves another file":  {check: "grep -q good f && " + user("echo x >> notes"), want: passes, runs: "2"},
		"it writes a log":              {check: "echo x >> log", wrote: []string{"log"}, want: passes, runs: "2"},
		"a log, with no copy to try":   {check: "echo x >> log", noCopies: true, want: passes, runs: "3"},
		"broken, with no copy to try":  {check: "grep -q good f && echo bad > f", noCopies: true, want: fails, runs: "3"},
		"another file changes in each": {check: "echo x >> n$(wc -l < ../runs | tr -d ' ')", noCopies: true, want: nothing, runs: "6"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := todotest.New(t, "echo good > f; touch n1 n2 n3 n4 n5 n6")
			l := ledger.New(&agent.Thread{}, p.Journal, nil)
			r := &Runner{Versions: l.Versions}
			if !c.noCopies {
				r.Try = func(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
					_, passed := p.RunOn(ctx, check, tree)
					return proof.Trial{Passed: passed, Wrote: c.wrote}, nil
				}
			}
			p.Perform(l.Thread, &todotest.Events{}, func(ctx context.Context, run *agent.Run) {
				for range 2 {
					ran := r.Run(ctx, run, todo.Step{Check: user("echo >> ../runs") + "; " + c.check})
					got := map[[2]bool]string{{false, false}: passes, {true, false}: fails, {true, true}: nothing}[[2]bool{ran.Failed, ran.Refused()}]
					todotest.Equal(t, got, c.want)
					todotest.Equal(t, ran.Version, l.Versions.Look(ctx).Version)
				}
			})
			p.Want("wc -l < ../runs | tr -d ' \n'", c.runs)
		})
	}
}

func TestACommandThatTheUserEditedSaysNothingOfTheStep(t *testing.T) {
	p := todotest.New(t, "")
	l := ledger.New(&agent.Thread{}, p.Journal, nil)
	edited := agent.Middleware{WrapTool: func(context.Context, *agent.Run, agent.Call, agent.ToolFunc) agent.Result {
		return agent.Result{Metadata: map[string]any{"edited": true}}
	}}
	p.Perform(l.Thread, &todotest.Events{}, func(ctx context.Context, run *agent.Run) {
		todotest.Equal(t, (&Runner{Versions: l.Versions}).Run(ctx, run, todo.Step{Check: "false"}).Refused(), true)
	}, edited)
}
