package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/consult"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/record"
)

// Reviewer returns the name of the model that gives a second opinion.
func Reviewer(c *conversation.Conversation) string {
	return cmp.Or(c.Config().ReviewModel, c.Config().Model)
}

// SecondOpinion has a model with a fresh context review a point's change, or with the zero point all. It waits for that, so call it off the thread that draws.
func SecondOpinion(ctx context.Context, c *conversation.Conversation, point ledger.Point) (consult.Opinion, error) {
	cfg, name := c.Config(), Reviewer(c)
	if name == "" {
		return consult.Opinion{}, conversation.ErrNoModel
	} else if name != cfg.Model {
		cfg.Effort, cfg.Context = "", 0 // those were given for the lead's model
	}
	model, err := c.Engine.Connect(cfg, name)
	if err != nil {
		return consult.Opinion{}, err
	}
	defer model.Release()
	work := consult.Work{Steps: slices.DeleteFunc(slices.Concat(c.Record.Plans()...), func(s todo.Step) bool { return point.Step != 0 && s.ID != point.Step })}
	for _, m := range c.Record.Thread.Messages() {
		if m.Role == agent.RoleUser && m.Source == "" {
			work.Requests = append(work.Requests, m.Text)
		}
	}
	l := c.Record.Ledger
	entries := l.Work.Entries(point)
	if point == (ledger.Point{}) {
		entries = l.Work.Between(0, l.Journal.Len())
	}
	if work.Changes, err = l.Journal.Changes(entries); err != nil {
		return consult.Opinion{}, err
	}
	return adviser(c, model).Review(ctx, work)
}

func adviser(c *conversation.Conversation, model *engine.Model) consult.Adviser {
	return consult.Adviser{Model: model, Meter: &c.Engine.Meter, MaxCost: c.Config().MaxCost, Workspace: c.Workspace, Files: c.Record.Ledger.Files(),
		Thread: c.Record.Thread,
		Spent: func(usage agent.Usage) {
			_ = c.Record.Costs.Save(0, record.Work{Usage: usage}) // if the disk is full, the next record says so
			c.Emit(agent.UsageEvent{Usage: usage})
		}}
}
