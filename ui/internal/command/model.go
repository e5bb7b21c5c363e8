package command

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/runner"
)

// UseModel takes the model, the effort and the keys from cfg. The conversation goes on as it is.
func UseModel(c *conversation.Conversation, cfg config.Config) (err error) {
	if c.Busy() {
		return conversation.ErrBusy
	}
	var next *engine.Model
	if cfg.Model != "" {
		if next, err = c.Engine.Connect(cfg, cfg.Model); err != nil {
			return err
		}
	}
	old, err := c.SetModel(cfg, next)
	if err != nil {
		next.Release()
	}
	old.Release()
	return err
}

// Efforts returns the model's own levels of reasoning effort.
func Efforts(c *conversation.Conversation) []string {
	if m := c.Settings().Model; m != nil {
		return m.Efforts()
	}
	return nil
}

// LoadModel waits for a model that cairn runs itself, and says how it goes.
func LoadModel(c *conversation.Conversation) error {
	say := func(text string) { c.User.Emit(agent.NoticeEvent{Text: text}) }
	return c.Start(func(ctx context.Context) {
		if err := c.Settings().Model.Await(ctx, say, c.User.Notices.AddText); err == nil {
			say("The model is ready.")
		} else if ctx.Err() == nil {
			say(err.Error())
		}
		c.User.Notices.Show(c.User.Emit)
	})
}

// Compact summarises the conversation now. focus is what the user wants kept, if they have said.
func Compact(c *conversation.Conversation, focus string) error {
	return c.Start(func(ctx context.Context) {
		if settings := c.Settings(); settings.Model == nil || len(c.Record.Thread.Messages()) == 0 {
			c.User.Emit(agent.Notice(notice.New("There is nothing to compact.")))
		} else {
			c.User.Emit(runner.Compact(ctx, c.Shared, settings, focus))
		}
	})
}
