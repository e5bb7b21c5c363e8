package slash

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/screen/review"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Tests shows the changes to tests that a check passes only because of, and offers to accept them.
// It opens at start, if that step has any.
func Tests(s Screen, start todo.Step) {
	c := s.Conversation()
	var sections []review.Section
	first := 0
	add := func(name string, step todo.Step) {
		if step.ID == start.ID && start.ID != 0 {
			first = len(sections)
		}
		sections = append(sections, review.Section{
			Name:   name,
			Step:   step.ID,
			Accept: func() error { return command.AcceptTests(c, step.ID) },
			Load: func(context.Context) (review.Changes, error) {
				patch, _, err := command.ChangedTests(c, step.ID)
				remark := words.Say("The check passes only with these lines. If the test was wrong, accept them. If not, comment on them.")
				return review.Changes{Warning: remark, Patch: patch, Decoders: decoders(c, c.Workspace.Root())}, err
			},
		})
	}
	for _, step := range c.Record.Plan().Steps {
		if cmp.Or(step.Proof, step.Standing) == todo.Doubtful {
			add(fmt.Sprint("#", step.ID), step)
		}
	}
	s.Background(func(context.Context) func() {
		_, files, err := command.ChangedTests(c, 0)
		return func() {
			if len(files) > 0 {
				add(words.Say("Your check"), todo.Step{})
			}
			if len(sections) > 0 {
				openReview(s, words.Say("Tests changed"), sections, first)
			} else if s.OK(err) {
				s.Flash(words.Say("No check depends on a changed test."))
			}
		}
	})
}

func recheck(s Screen) { s.Started(command.Recheck(s.Conversation())) }
