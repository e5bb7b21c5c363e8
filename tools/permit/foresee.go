package permit

import (
	"context"

	"github.com/cairn/cairn/agent"
)

// Foresee says whether a call would run now, or else whether the user would be asked about it.
func (g *Gate) Foresee(ctx context.Context, call agent.Call) (wouldRun, wouldAsk bool) {
	outcome := g.judge(ctx, call).outcome
	return outcome == runs, outcome == asks
}
