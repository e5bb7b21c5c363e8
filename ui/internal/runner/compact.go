package runner

import (
	"context"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/protocol"
)

func (r *runner) compaction() compact.Config {
	return compact.Config{Window: r.model.Window, Before: hooks{r}.beforeCompaction, Keep: func(run *agent.Run) (keep string) {
		if plan := todo.Load(run.Thread); len(plan.Steps) > 0 {
			keep = "The plan:\n" + plan.String()
		}
		if r.planning() {
			keep += "\n" + planModeNote
		}
		return strings.TrimSpace(keep)
	}}
}

// Compact summarises the lead's history now. focus is what the user wants kept, if they have said.
func Compact(ctx context.Context, shared *Shared, settings Settings, focus string) protocol.Done {
	r := newRunner(shared, settings, Lead)
	lead, err := r.assembleLead(Prompt{}, false)
	if err != nil {
		return r.conclude(ctx, err)
	}
	compaction := r.compaction()
	compaction.Focus = focus
	// The request to fit is the one that the lead would make.
	config := agent.Config{Model: r.model, System: lead.System(), Tools: lead.Tools().List(), Middleware: r.aroundModel(compact.Now(compaction))}
	err = agent.Perform(ctx, config, shared.Record.Thread, r.emit, func(ctx context.Context, run *agent.Run) error {
		if err := r.model.Current().Await(ctx, func(text string) { run.Emit(agent.NoticeEvent{Text: text}) }, r.shared.User.Notices.AddText); err != nil {
			return err
		}
		_, err := run.Generate(ctx)
		return err
	})
	shared.User.Notices.Show(r.emit)
	return r.conclude(ctx, err)
}
