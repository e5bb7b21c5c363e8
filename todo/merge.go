package todo

import (
	"cmp"
	"slices"
)

// replace makes the model's list the plan, as far as the rules let it, and returns the ids of the
// steps that it completed, but whose checks have yet to run.
func (p *Plan) replace(items []item) (unchecked []int) {
	old := p.Steps
	ids := p.identify(items)
	p.Steps = make([]Step, 0, len(items))
	for i, it := range items {
		step := Step{ID: ids[i]}
		if at := (Plan{Steps: old}).index(step.ID); at >= 0 {
			step = old[at]
		} else if step.ID != 0 {
			continue // the user deleted it
		} else {
			p.marks.LastID++
			step.ID = p.marks.LastID
		}
		p.revise(&step, it)
		if p.ask(&step, it.status) {
			unchecked = append(unchecked, step.ID)
		}
		p.Steps = append(p.Steps, step)
	}
	p.putBack(old)
	return unchecked
}

// identify returns the id of the step, present or deleted, that each item means, or 0 for a new one.
// Ids are matched first, then wordings, then what the steps were called before the user's edits.
func (p *Plan) identify(items []item) []int {
	ids := make([]int, len(items))
	for _, means := range []func(item, int) bool{
		func(it item, id int) bool { return it.id == id },
		func(it item, id int) bool { i := p.index(id); return i >= 0 && p.Steps[i].Content == it.content },
		func(it item, id int) bool { return slices.Contains(p.past(id).Names, it.content) },
	} {
		for _, id := range p.knownIDs() {
			for i, it := range items {
				if ids[i] == 0 && means(it, id) && !slices.Contains(ids, id) {
					ids[i] = id
				}
			}
		}
	}
	// A deleted step's id on other words is a new step that the model happened to number so.
	for i, id := range ids {
		if id != 0 && p.past(id).Deleted && !slices.Contains(p.past(id).Names, items[i].content) {
			ids[i] = 0
		}
	}
	return ids
}

func (p *Plan) knownIDs() []int {
	var present, deleted []int
	for _, s := range p.Steps {
		present = append(present, s.ID)
	}
	for id, past := range p.marks.Past {
		if past.Deleted {
			deleted = append(deleted, id)
		}
	}
	slices.Sort(deleted)
	return append(present, deleted...)
}

// revise takes the model's wording and check, where they are the model's to give.
func (p *Plan) revise(s *Step, it item) {
	past := p.past(s.ID)
	sameWords := s.Content == it.content || len(past.Names) > 0
	if len(past.Names) == 0 {
		s.Content = it.content
	}
	// Models leave a check out to save words. That only means removal when there is a motive.
	omitted := it.check == "" && sameWords && !s.Failing
	if s.CheckBy == ByUser || it.check == s.Check || omitted || s.Delegated {
		return
	}
	s.Earlier = cmp.Or(s.Earlier, s.Check)
	if s.Earlier == it.check {
		s.Earlier = ""
	}
	s.Check, s.CheckBy = it.check, ByModel
	s.Failing = false
	s.Replaced = past.Failed
	if it.check == "" {
		s.CheckBy = ""
	}
	if it.check == past.Failed {
		s.Replaced = ""
	}
}

// putBack returns the steps that may not be dropped to their places, and the user's order to all.
func (p *Plan) putBack(old []Step) {
	at := 0
	for _, s := range old {
		if i := p.index(s.ID); i >= 0 {
			at = i + 1
		} else if p.past(s.ID).Kept {
			p.Steps = slices.Insert(p.Steps, at, s)
			at++
		} else {
			delete(p.marks.Past, s.ID)
			if s.Open() {
				p.marks.Dropped = append(p.marks.Dropped, s.Content)
			}
		}
	}
	if !p.marks.Ordered {
		return
	}
	var inOldOrder []Step
	for _, s := range old {
		if i := p.index(s.ID); i >= 0 {
			inOldOrder = append(inOldOrder, p.Steps[i])
		}
	}
	for i, s := range p.Steps {
		if (Plan{Steps: old}).index(s.ID) >= 0 {
			p.Steps[i], inOldOrder = inOldOrder[0], inOldOrder[1:]
		}
	}
}
