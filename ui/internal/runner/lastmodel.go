package runner

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/record"
)

const modelKey ledger.Key[engine.Identity] = "model"

// LastModel returns the model that a conversation last had. It is zero if that was not stored.
func LastModel(stored *record.Record) engine.Identity { return modelKey.Get(stored.Thread) }

// noteModel stores who has seen the work, so that a later command shows it to nobody else.
func (r *runner) noteModel() agent.Middleware {
	return agent.Middleware{BeforeModel: func(_ context.Context, run *agent.Run) error {
		if now := r.model.First().Identity(); run.Round() == 0 && now != modelKey.Get(run.Thread) {
			return modelKey.Set(run.Thread, now)
		}
		return nil
	}}
}
