package runner

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/frontend"
	"github.com/cairn/cairn/ui/internal/workspace"
)

// attachments adds what came with a prompt to the run's first one.
func attachments(w *workspace.Workspace, attached Prompt) agent.Middleware {
	return agent.Middleware{OnPrompt: func(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
		texts := attached.Attachments
		prompt.Images = append(prompt.Images, attached.Images...)
		attached = Prompt{}
		for _, text := range texts {
			if err := run.Tell("attachment", w.Capped(ctx, run, text)); err != nil {
				return err
			}
		}
		return nil
	}}
}

func showNotices(user *frontend.Link) agent.Middleware {
	show := func(_ context.Context, run *agent.Run) error {
		user.Notices.Show(run.Emit)
		return nil
	}
	return agent.Middleware{BeforeModel: show, AfterAgent: show}
}
