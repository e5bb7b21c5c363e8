package slash

import (
	"math"
	"slices"
	"sync"

	"github.com/cairn/cairn/ui/internal/record"

	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/conversation"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/screen/review"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Review walks through the steps that have begun, those of earlier plans too, and ends with all the conversation's changes.
func Review(s Screen) { ReviewFrom(s, todo.Step{}) }

// ReviewFrom is Review, opened at a step. With none it opens at the first of the latest plan.
func ReviewFrom(s Screen, start todo.Step) {
	r := s.Conversation().Record
	plan := r.Plan()
	var sections []review.Section
	for _, step := range s.Steps() {
		point, isCurrent := ledger.Point{Step: step.ID}, plan.Step(step.ID).ID != 0
		if r.Ledger.Work.Has(point) || isCurrent && step.Status != todo.Pending || step.ID == start.ID {
			sections = append(sections, changesOf(s, fmt.Sprint("#", step.ID), point))
		}
	}
	first := slices.IndexFunc(sections, func(section review.Section) bool {
		return section.Step == start.ID || start.ID == 0 && plan.Step(section.Step).ID != 0
	})
	if first < 0 {
		first = max(len(sections)-1, 0)
	}
	sections = append(sections, changesOf(s, words.Say("all"), ledger.Point{}))
	openReview(s, words.Say("Review"), sections, first)
}

func diffOf(s Screen, argument string) {
	if point, err := ledger.ParsePoint(argument); s.OK(err) {
		openReview(s, words.Say("Changes of %s", pointName(point)), []review.Section{changesOf(s, "", point)}, 0)
	}
}

func openReview(s Screen, title string, sections []review.Section, first int) {
	d := review.New(s, title, sections, first)
	d.Send, d.Keep = withSteps(s, s.Send), withSteps(s, s.Offer)
	d.FollowSteps(s.Steps)
	s.Open(d)
}

// withSteps finds the steps that comments are on, which sending them reopens, and then passes them on.
func withSteps(s Screen, pass func(message string)) func(string, []review.Comment) {
	return func(message string, comments []review.Comment) {
		r, all := s.Conversation().Record, s.Steps()
		s.Background(func(context.Context) func() {
			steps := stepsOf(r, all, comments)
			return func() {
				s.NoteComments(steps)
				pass(message)
			}
		})
	}
}

// stepsOf gives a comment on the changes of several steps to the one that changed its line, or else the nearest in its file.
func stepsOf(r *record.Record, steps []todo.Step, comments []review.Comment) (ids []int) {
	changes := sync.OnceValue(func() (all [][]*diff.File) {
		for _, step := range steps {
			change, _ := command.DiffOf(r, ledger.Point{Step: step.ID}) // a step that cannot be read has no line
			all = append(all, diff.Parse(change.Patch))
		}
		return all
	})
	for _, c := range comments {
		id, least := c.Step, math.MaxInt
		for i := 0; c.Step == 0 && i < len(steps); i++ {
			if distance, changed := diff.Distance(changes()[i], c.Path, c.Line); changed && distance <= least {
				id, least = steps[i].ID, distance
			}
		}
		ids = append(ids, id)
	}
	return ids
}

// decoders is for a diff whose paths start at root.
func decoders(c *conversation.Conversation, root string) diff.Decoders {
	kit := c.Workspace.Kit
	return func(path string) func(string) string { return kit.Decoder(c.Record.Thread, filepath.Join(root, path)) }
}

func changesOf(s Screen, name string, point ledger.Point) review.Section {
	c := s.Conversation()
	section := review.Section{Name: name, Step: point.Step, TakeBack: takeBack(s, point), Opinion: secondOpinion(c, point)}
	if point.Step != 0 {
		section.Lines = tryLines(c, point.Step)
	}
	section.Load = func(context.Context) (changes review.Changes, err error) {
		change, err := command.DiffOf(c.Record, point)
		if len(change.LeftOut) > 0 {
			changes.Warning = words.Say("Left out of the snapshots:") + " " + strings.Join(change.LeftOut, "; ")
		}
		changes.Patch, changes.Decoders = change.Patch, decoders(c, c.Workspace.Root())
		return changes, err
	}
	return section
}

func takeBack(s Screen, point ledger.Point) func(string, *diff.Hunk, func(review.Undo)) {
	c := s.Conversation()
	revise := func(v ledger.Reversal, done func()) {
		s.Started(command.Revise(c, v, func(err error) {
			s.Post(func() {
				if s.OK(err) {
					done()
				}
			})
		}))
	}
	return func(path string, shown *diff.Hunk, done func(review.Undo)) {
		hunk := ledger.Hunk{Point: point, Path: path, Above: shown.Above}
		hunk.Old, hunk.New = shown.Texts()
		s.Background(func(context.Context) func() {
			v, err := c.Record.Ledger.Reverse(hunk)
			undo := func(undone func()) { revise(v.Opposite(), undone) }
			return func() {
				if s.OK(err) {
					revise(v, func() { done(undo) })
				}
			}
		})
	}
}

func pointName(p ledger.Point) string {
	switch {
	case p.Step != 0:
		return words.Say("step %d", p.Step)
	case p.Prompt != 0:
		return words.Say("prompt p%d", p.Prompt)
	}
	return words.Say("this conversation")
}
