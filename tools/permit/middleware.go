package permit

import (
	"context"
	"encoding/json"
	"maps"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
)

// Middleware returns the gate as middleware. A call that it keeps from running has a result that
// is [agent.Result.Refused].
func (g *Gate) Middleware() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		v := g.judge(ctx, call)
		if g.takeDropped(ctx, call) {
			v = v.refuse(afterRefusal)
		}
		if v.outcome == asks && g.config.Ask == nil {
			run.Emit(Refusal{Tool: call.Name, Why: v.Why, Flag: v.flag})
			v = v.refuse("this needs approval (%s), and nobody can be asked. Do what you can without it, and say what is left", v.Why)
		}
		if v.outcome == asks {
			call, v = g.consult(ctx, call)
		}
		if v.outcome != runs {
			result := agent.Refusef("%s.", strings.TrimSuffix(v.Why, "."))
			result.Title = clip.Line(v.title(), 200)
			return result
		}
		result := next(grant.With(ctx, v.grant), call)
		if v.note != "" {
			result.Output = strings.TrimSpace(result.Output + "\n" + v.note)
			result.Metadata = maps.Collect(maps.All(result.Metadata))
			result.Metadata["edited"] = true
		}
		return result
	}}
}

// consult asks the user, and returns the call as it is to run.
func (g *Gate) consult(ctx context.Context, call agent.Call) (agent.Call, verdict) {
	defer agent.PauseClock(ctx)()
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return call, verdict{}.refuse("interrupted before it was approved")
	}
	// The answer to the question before may have settled this one.
	v := g.judge(ctx, call)
	if g.takeDropped(ctx, call) {
		return call, v.refuse(afterRefusal)
	}
	for v.outcome == asks {
		if change := v.grant.Change; change != nil {
			v.Diff, v.Content = g.config.Kit.Mask(change.Diff(v.Path)), change.New
		}
		answer, outdated := g.ask(ctx, call, v)
		switch {
		case outdated:
			v = g.judge(ctx, call)
			continue
		case ctx.Err() != nil:
			return call, v.refuse("interrupted before it was approved")
		case !answer.Allow && answer.Reason != "":
			g.dropRest(ctx, call)
			return call, v.refuse("the user refused this call, and said: %s", answer.Reason)
		case !answer.Allow:
			g.dropRest(ctx, call)
			return call, v.refuse("the user refused this call. Do not try to get round that; ask what they want if it is unclear")
		}
		// The mode and the files have had time to change.
		now := g.judge(ctx, call)
		if now.outcome == refused {
			return call, now
		}
		if now.ReadOnly {
			v.grant = now.grant
		}
		if now.grant.Path == v.grant.Path && (v.grant.Change == nil || v.grant.Change.Current()) {
			return g.accept(ctx, call, v, answer.Edited)
		}
		if v.grant.Change != nil {
			now = policy{Gate: g, mode: Ask, deny: g.deny}.judge(ctx, call) // with no rule, so that it is shown again
		}
		v = now
		if v.outcome == asks {
			v.Why, v.Routine = "it changed while you were deciding", false
		}
	}
	return call, v
}

// accept turns a question that the user approved, perhaps after editing it, into a call that runs.
func (g *Gate) accept(ctx context.Context, call agent.Call, v verdict, edited *string) (agent.Call, verdict) {
	v.outcome = runs
	switch change := v.grant.Change; {
	case v.host != "":
		g.mu.Lock()
		defer g.mu.Unlock()
		g.hosts = append(g.hosts, v.host)
	case edited == nil:
	case change != nil && *edited != change.New:
		proposal := files.Change{Exists: true, Old: change.New, New: change.Encoding.TrimMark(*edited)}
		if err := change.Set(proposal.New); err != nil {
			return call, v.refuse("the user edited your change, but %v", err)
		}
		v.note = "The user edited your version before it was saved:\n" + proposal.Diff(v.Path)
	case v.action == agent.Runs && *edited != v.Command:
		var args map[string]any
		_ = json.Unmarshal(call.Args, &args) // it has been judged, so it is an object
		args["command"] = *edited
		call.Args, _ = json.Marshal(args)
		call.Approved = true
		if now := g.judge(ctx, call); now.outcome == refused {
			return call, now.refuse("the user changed the command to `%s`, but %s", *edited, now.Why)
		}
		v.note = "[The user changed the command. What ran was: " + *edited + "]"
	}
	return call, v
}
