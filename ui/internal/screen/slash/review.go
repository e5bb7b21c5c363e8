package slash

import (
	"context"
	"fmt"
	"strings"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/screen/review"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Review walks through the steps that have begun, and ends with all the conversation's changes.
func Review(s Screen) { ReviewFrom(s, todo.Step{}) }

// ReviewFrom is Review, opened at a step.
func ReviewFrom(s Screen, start todo.Step) {
	r := s.Conversation().Record
	var sections []review.Section
	first := 0
	for _, step := range r.Plan().Steps {
		point := ledger.Point{Step: step.ID}
		if step.ID == start.ID {
			first = len(sections)
		}
		if step.Status != todo.Pending || r.Ledger.Work.Has(point) || step.ID == start.ID {
			mark, _, _ := report.Look(step)
			sections = append(sections, changesOf(s, fmt.Sprintf("%s #%d", mark, step.ID), point))
		}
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
	d.Send, d.Keep = s.Send, s.Offer
	s.Open(d)
}

func changesOf(s Screen, name string, point ledger.Point) review.Section {
	r := s.Conversation().Record
	return review.Section{Name: name, TakeBack: takeBack(s, point), Load: func(context.Context) (changes review.Changes, err error) {
		changes.Step = r.Plan().Step(point.Step)
		change, err := command.DiffOf(r, point)
		if len(change.LeftOut) > 0 {
			changes.Warning = words.Say("Left out of the snapshots:") + " " + strings.Join(change.LeftOut, "; ")
		}
		changes.Patch = change.Patch
		return changes, err
	}}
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
