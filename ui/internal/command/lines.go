package command

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/lines"
	"github.com/cairn/cairn/ui/internal/conversation"
)

// TriedLines is what a step's check does not hold.
type TriedLines struct {
	lines.Result
	// Texts has the lines of each unheld part.
	Texts [][]string
}

// TryLines varies a step's changed lines in copies of the project as it now is, to find those that its
// check does not depend on. It waits for that, so call it off the thread that draws.
func TryLines(ctx context.Context, c *conversation.Conversation, id int, progress func(done, total int)) (tried TriedLines, err error) {
	step := todo.Plan{Steps: slices.Concat(c.Record.Plans()...)}.Step(id)
	if !step.Verified && !step.Stale { // so only a check that has been allowed to run is run
		return tried, notice.New("step %d has no check that has passed, so its lines cannot be tried", id)
	}
	l := c.Record.Ledger
	changes, err := l.Work.Changes(ledger.Point{Step: id})
	if err != nil {
		return tried, err
	}
	now, err := l.Journal.Snapshot(ctx)
	if err != nil {
		return tried, err
	}
	tried.Result, err = lines.Search{Judge: c.Prover.Judge, Check: step.Check, Now: now, Changes: changes, Progress: progress}.Run(ctx)
	for _, part := range tried.Unheld {
		content, _ := now.At(part.Path)
		text, _ := l.Files().Read(content) // the search has just read it
		all := strings.Split(string(text), "\n")
		first := min(max(part.Line-1, 0), len(all)-1)
		tried.Texts = append(tried.Texts, all[first:min(first+max(part.Lines, 1), len(all))])
	}
	return tried, err
}
