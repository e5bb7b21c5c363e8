package permit

import (
	"context"
	"slices"

	"github.com/cairn/cairn/agent"
)

const afterRefusal = "this did not run, since the user refused an earlier call of the same reply"

// laterCall is a call that the model made in the belief that one before it would run.
type laterCall struct {
	run *agent.Run
	id  string
}

// dropRest keeps the calls that follow a refused one in its reply from running.
func (g *Gate) dropRest(ctx context.Context, refused agent.Call) {
	run := agent.RunFrom(ctx)
	for _, message := range slices.Backward(run.Messages()) {
		if message.Role != agent.RoleAssistant {
			continue
		}
		if i := slices.IndexFunc(message.Calls, func(call agent.Call) bool { return call.ID == refused.ID }); i >= 0 {
			for _, call := range message.Calls[i+1:] {
				g.dropped.Store(laterCall{run, call.ID}, true)
			}
		}
		return
	}
}

// takeDropped reports, once, that a call is not to run.
func (g *Gate) takeDropped(ctx context.Context, call agent.Call) bool {
	_, dropped := g.dropped.LoadAndDelete(laterCall{agent.RunFrom(ctx), call.ID})
	return dropped
}
