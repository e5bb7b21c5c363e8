package slash

import (
	"context"
	"fmt"
	"strings"

	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/todo/commit"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/review"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// previewCommits shows the commit that each completed step would get, and offers to make them.
func previewCommits(s Screen) {
	if !s.Idle() {
		return
	}
	waiting := dialog.NewText(words.Say("Commit"), words.Say("Working out the commits…"))
	s.Open(waiting)
	c := s.Conversation()
	s.Background(func(ctx context.Context) func() {
		series, err := command.PrepareCommits(ctx, c)
		return func() {
			if waiting.Closed() {
				return
			}
			waiting.Close()
			if s.OK(err) {
				offerCommits(s, series)
			}
		}
	})
}

func offerCommits(s Screen, series *commit.Series) {
	var warnings []string
	for _, note := range series.Notes {
		warnings = append(warnings, words.Message(note.Error()))
	}
	if series.Blocked != nil {
		warnings = append(warnings, words.Message(series.Blocked.Error()))
	}
	if len(series.Commits) == 0 {
		if series.Blocked == nil {
			warnings = append(warnings, words.Say("No completed step is waiting for a commit."))
		}
		s.Notice(theme.Warning, strings.Join(warnings, "\n"))
		return
	}
	var sections []review.Section
	for _, c := range series.Commits {
		mark, _, _ := report.Look(c.Step)
		changes := review.Changes{Message: c.Message(), Patch: c.Diff, Warning: strings.Join(warnings, "\n")}
		sections = append(sections, review.Section{Name: fmt.Sprintf("%s #%d", mark, c.ID), Load: func(context.Context) (review.Changes, error) { return changes, nil }})
	}
	d := review.New(s, words.Say("Commit"), sections, 0)
	d.Keys = []keys.Binding{keys.Confirm.As(words.Count(len(sections), "make %d commit", "make %d commits"), func() {
		d.Close()
		makeCommits(s, series)
	})}
	s.Open(d)
}

func makeCommits(s Screen, series *commit.Series) {
	ended := func(made []commit.Made, err error) {
		lines := []string{words.Count(len(made), "Made %d commit:", "Made %d commits:")}
		for _, c := range made {
			lines = append(lines, fmt.Sprintf("%.7s %s", c.Hash, c.Subject()))
			for _, note := range c.Notes {
				lines = append(lines, words.Message(note.Error()))
			}
		}
		if len(made) > 0 {
			s.Notice(theme.Success, strings.Join(lines, "\n"))
		}
		if err != nil {
			s.Notice(theme.Failure, words.Message(err.Error()))
		}
	}
	if s.Started(command.Commit(s.Conversation(), series, func(made []commit.Made, err error) { s.Post(func() { ended(made, err) }) })) {
		s.SetProgress(words.Say("Committing"))
	}
}
