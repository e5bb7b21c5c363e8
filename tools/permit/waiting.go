package permit

import (
	"context"
	"errors"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
)

var errOutdated = errors.New("the mode has changed")

// ask puts a question to the user. If a change of mode decides the call meanwhile, or changes how
// it would run, the question is withdrawn and outdated is true.
func (g *Gate) ask(ctx context.Context, call agent.Call, v verdict) (answer Answer, outdated bool) {
	asking, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	g.mu.Lock()
	g.onModeChange = func() {
		if now := g.judge(asking, call); now.outcome != asks || now.ReadOnly != v.ReadOnly {
			withdraw(errOutdated)
		}
	}
	g.mu.Unlock()
	answer = g.config.Ask(asking, v.Question)
	g.mu.Lock()
	g.onModeChange = nil
	g.mu.Unlock()
	answered := answer.Allow || answer.Reason != ""
	return answer, !answered && ctx.Err() == nil && errors.Is(context.Cause(asking), errOutdated)
}

// inPlanMode judges a command that is not known to be read-only. The user may let it run with the
// project read-only, if there is a sandbox to hold that.
func (p policy) inPlanMode(v verdict, why string) verdict {
	if p.config.Ask == nil || p.config.NoSandbox || tools.CheckSandbox() != nil {
		return v.planned(why)
	}
	v = v.ask(why)
	v.ReadOnly, v.grant.ReadOnly, v.grant.Sandbox = true, true, true
	return v
}
