package command

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// Shell runs the user's own command, and lets the model see it with the next prompt.
func Shell(c *conversation.Conversation, command string) error {
	tool := agent.NewTool(protocol.UserShell, "", func(ctx context.Context, _ struct{}) (agent.Result, error) {
		ctx, leave := c.User.Foreground.Enter(ctx)
		defer leave()
		return c.Workspace.Kit.Shell(ctx, command), nil
	})
	return c.Start(func(ctx context.Context) {
		err := agent.Perform(ctx, agent.Config{Tools: []agent.Tool{tool}}, c.Record.Thread, c.Emit, func(ctx context.Context, run *agent.Run) error {
			result := run.Call(ctx, tool.Name, map[string]string{"command": command})
			return run.Tell(protocol.UserShell, "The user ran: "+command+"\n"+result.Output)
		})
		if err != nil {
			c.User.Emit(agent.Notice(err))
		}
	})
}
