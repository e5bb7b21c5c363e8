package todo

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent/notice"
)

// These methods are the user's edits. Call them inside [Edit]: the model hears of each at its next
// round, and cannot undo it.

// Add inserts a pending step at index and returns its id.
func (p *Plan) Add(index int, content string) (int, error) {
	if err := checkContent(content); err != nil {
		return 0, err
	}
	if len(p.Steps) >= maxSteps {
		return 0, notice.New("a plan holds at most %d steps", maxSteps)
	}
	p.marks.LastID++
	p.Steps = slices.Insert(p.Steps, min(max(index, 0), len(p.Steps)), Step{ID: p.marks.LastID, Content: content, Status: Pending})
	p.past(p.marks.LastID).Names = []string{content}
	p.report(p.marks.LastID, "added")
	return p.marks.LastID, nil
}

// Reword changes a step's content.
func (p *Plan) Reword(id int, content string) error {
	s, err := p.step(id)
	if err = errors.Join(err, checkContent(content)); err != nil {
		return err
	}
	p.past(id).Names = append(p.past(id).Names, s.Content)
	s.Content = content
	p.report(id, "reworded")
	return nil
}

// Move puts a step at index.
func (p *Plan) Move(id, index int) error {
	s, err := p.step(id)
	if err != nil {
		return err
	}
	moved, from := *s, p.index(id)
	p.Steps = slices.Delete(p.Steps, from, from+1)
	p.Steps = slices.Insert(p.Steps, min(max(index, 0), len(p.Steps)), moved)
	p.marks.Ordered = true
	p.report(id, "moved")
	return nil
}

// Delete removes a step.
func (p *Plan) Delete(id int) error {
	s, err := p.step(id)
	if err != nil {
		return err
	}
	past, i := p.past(id), p.index(id)
	past.Names, past.Deleted = append(past.Names, s.Content), true
	p.Steps = slices.Delete(p.Steps, i, i+1)
	p.report(id, "deleted")
	return nil
}

// SetCheck makes check the user's own, which also accepts one that the model swapped in.
// An empty check removes it.
func (p *Plan) SetCheck(id int, check string) error {
	s, err := p.step(id)
	if err != nil {
		return err
	}
	s.Failing = s.Failing && s.Check == check
	s.Check, s.CheckBy = check, ByUser
	s.Replaced, s.Earlier = "", ""
	p.updateVerdict(s)
	p.report(id, "set the check of")
	return nil
}

// Restore takes an edit back: it gives the step the wording and check of was, and puts it at index.
func (p *Plan) Restore(was Step, index int) error {
	if p.index(was.ID) < 0 {
		if !p.past(was.ID).Deleted {
			return notice.New("step %d is no longer in the plan", was.ID)
		}
		p.past(was.ID).Deleted = false
		p.Steps = append(p.Steps, was)
	}
	s := &p.Steps[p.index(was.ID)]
	p.past(was.ID).Names = append(p.past(was.ID).Names, s.Content)
	s.Content, s.Check, s.CheckBy, s.Replaced = was.Content, was.Check, was.CheckBy, was.Replaced
	p.updateVerdict(s)
	p.report(was.ID, "restored")
	if p.index(was.ID) == index {
		return nil
	}
	return p.Move(was.ID, index)
}

func (p *Plan) report(id int, verb string) {
	p.past(id).Kept = true
	if news := fmt.Sprintf("%s step %d", verb, id); !slices.Contains(p.marks.News, news) {
		p.marks.News = append(p.marks.News, news)
	}
}

func checkContent(content string) error {
	switch {
	case strings.TrimSpace(content) == "":
		return errors.New("a step needs some words")
	case len(content) > maxContent:
		return notice.New("a step holds at most %d bytes", maxContent)
	}
	return nil
}
