package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/ui/internal/record"
)

// modelsTools offers the tools that depend on the model, which a fallback may change during the run.
func (r *runner) modelsTools() agent.Middleware {
	offers := func(tool string) bool {
		switch m := r.model.Current(); tool {
		case tools.PatchTool:
			return m.WritesPatches() && r.named.offers("edit")
		case tools.SearchTool:
			return m.Search() != nil
		}
		return true
	}
	return agent.Middleware{Tools: r.named.keep([]agent.Tool{tools.WebSearch(r.search)}),
		WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
			req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(tool agent.Tool) bool { return !offers(tool.Name) })
			return next.Generate(ctx, req)
		}}
}

// search searches the web, and counts what that costs.
func (r *runner) search(ctx context.Context, query string) (model.Found, error) {
	search := r.model.Current().Search()
	if search == nil {
		return model.Found{}, errors.New("this provider has no search, and the user's config names no SearXNG server. Use fetch")
	}
	found, err := search(ctx, query)
	if found.Usage != (agent.Usage{}) {
		r.shared.Engine.Meter.Add(found.Usage.Cost)
		_ = r.shared.Record.Costs.Save(0, record.Work{Usage: found.Usage}) // if the disk is full, the result's own record says so
		agent.RunFrom(ctx).Emit(agent.UsageEvent{Usage: found.Usage})
	}
	return found, err
}

// offerToWait asks the user whether to wait for a quota, if there is a user to ask.
func (r *runner) offerToWait(ctx context.Context, question error) bool {
	user := r.shared.User
	return user.Interactive && !user.NoQuestions && user.Requests.Confirm(ctx, question)
}
