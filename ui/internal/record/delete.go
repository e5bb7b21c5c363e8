package record

import (
	"context"
	"errors"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/ui/internal/config"
)

// commitsKey is where earlier releases noted the commits that they made.
func commitsKey(id string) string { return "commits:" + id }

// Delete removes a conversation and its subagents', with their snapshots, their long results, and
// their prompts in the input's history.
func Delete(places config.Places, id string) error {
	dir, err := logs(places)
	if err != nil {
		return err
	}
	records, _, _ := dir.Read(id) // one that cannot be read can still be deleted
	if err := dir.Delete(id); err != nil {
		return explain(id, err)
	}
	children, err := childrenOf(dir, id)
	for _, child := range children {
		err = errors.Join(err, Delete(places, child.ID))
	}
	ctx, journal := context.Background(), journalOf(dir, places, id)
	defer journal.Close()
	return errors.Join(err, journal.Erase(ctx), dir.Put(ctx, wayBackKey(id), nil), dir.Put(ctx, commitsKey(id), nil), dir.Put(ctx, nameKey(id), nil),
		tools.DeleteOutput(places.OutputDir(), id), places.ForgetPrompts(promptsIn(records)))
}

func promptsIn(records []agent.Record) (prompts []string) {
	for _, r := range records {
		if m := r.Message; m != nil && m.Role == agent.RoleUser && m.Source == "" {
			prompts = append(prompts, m.Text)
		}
	}
	return prompts
}
