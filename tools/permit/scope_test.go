package permit

import (
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestACallIsHeldToEachOfItsScopes(t *testing.T) {
	g := newGated(t, tooltest.Tree(t, tree{}), Config{Mode: Edits})
	for name, c := range map[string]struct {
		scopes     []agent.Scope
		because    string
		runs, asks bool
	}{
		"none":           {runs: true},
		"read-only":      {scopes: []agent.Scope{{ReadOnly: true}, {Allow: []string{"edit(a)"}}}},
		"denied":         {scopes: []agent.Scope{{}, {Deny: []string{"edit(a)"}}}},
		"within its own": {scopes: []agent.Scope{{Only: []string{"edit(a)"}}}, runs: true},
		"beyond one":     {scopes: []agent.Scope{{Only: []string{"edit(a)"}}, {Only: []string{"edit(b)"}}}},
		"a hook's doubt": {because: "a hook wants it", asks: true},
	} {
		call := agent.NewCall("write", write("a"))
		call.Scopes, call.AskBecause = c.scopes, c.because
		if runs, asks := g.gate.Foresee(t.Context(), call); runs != c.runs || asks != c.asks {
			t.Errorf("%s: runs is %v, and asks %v", name, runs, asks)
		}
	}
}
