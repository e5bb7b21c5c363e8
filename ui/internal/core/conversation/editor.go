package conversation

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
)

// Attached is what comes with a prompt besides its words.
type Attached struct {
	Images []agent.Image
	// Texts each start with a line that says where they are from.
	Texts []string
}

// SendWith starts a run with a prompt and what is attached to it. It cannot steer one.
func (c *Conversation) SendWith(prompt string, attached Attached) error {
	if c.currentModel() == nil {
		return ErrNoModel
	}
	return c.start(func(ctx context.Context) { c.run(context.WithValue(ctx, attachedKey{}, &attached), prompt) })
}

type attachedKey struct{}

// attachments adds what SendWith was given to the run's first prompt.
func (t *turn) attachments() agent.Middleware {
	return agent.Middleware{OnPrompt: func(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
		waiting, _ := ctx.Value(attachedKey{}).(*Attached)
		if waiting == nil {
			return nil
		}
		attached := *waiting
		*waiting = Attached{}
		prompt.Images = append(prompt.Images, attached.Images...)
		for _, text := range attached.Texts {
			if err := run.Tell("attachment", t.workspace.Capped(ctx, run, text)); err != nil {
				return err
			}
		}
		return nil
	}}
}

// inEditor lets the file tools see the editor's unsaved text. A copy of the project has none.
func (t *turn) inEditor() agent.Middleware {
	editor := t.front.editor
	if t.workspace.Root() != t.Config().Project {
		editor = nil
	}
	return agent.Middleware{WrapTool: func(ctx context.Context, _ *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		return next(tools.WithEditor(ctx, editor), call)
	}}
}
