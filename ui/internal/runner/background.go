package runner

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/ui/internal/frontend"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// jobs lets the user send the model's commands to the background, and tells the model of jobs that have ended.
func jobs(user *frontend.Link, kit *tools.Kit) agent.Middleware {
	return agent.Middleware{
		WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
			if !user.Interactive || call.Direct || run.Effects(call).Action != agent.Runs {
				return next(ctx, call)
			}
			ctx, leave := user.Foreground.Enter(ctx)
			defer leave()
			return next(ctx, call)
		},
		BeforeModel: func(_ context.Context, run *agent.Run) error {
			if news := kit.TakeJobNews(); news != "" {
				return run.Tell(protocol.JobNews, news)
			}
			return nil
		},
	}
}
