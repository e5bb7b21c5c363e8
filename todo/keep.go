package todo

import "slices"

// KeepUserEdits carries over, from a later state of the same plan, the steps that the user wrote or
// reworded and the checks that the user set. It returns those steps. Call it inside [Edit].
func (p *Plan) KeepUserEdits(later Plan) (kept []Step) {
	for index, step := range later.Steps {
		names := later.past(step.ID).Names
		worded := len(names) > len(p.namesOf(step.ID))
		checked := step.CheckBy == ByUser && later.past(step.ID).Kept
		i := p.index(step.ID)
		switch {
		case i < 0 && (worded || checked):
			p.Steps = slices.Insert(p.Steps, min(index, len(p.Steps)), Step{ID: step.ID, Content: step.Content, Status: Pending})
			p.marks.LastID = max(p.marks.LastID, step.ID)
			p.past(step.ID).Deleted = false
			p.report(step.ID, "added")
		case i >= 0 && worded && p.Steps[i].Content != step.Content:
			p.Steps[i].Content = step.Content
			p.report(step.ID, "reworded")
		case i < 0 || !checked || p.Steps[i].Check == step.Check:
			continue
		}
		p.past(step.ID).Names = slices.Clone(names)
		if checked {
			_ = p.SetCheck(step.ID, step.Check) // the step is there by now
		}
		kept = append(kept, p.Steps[p.index(step.ID)])
	}
	return kept
}

func (p *Plan) namesOf(id int) []string {
	if past := p.marks.Past[id]; past != nil {
		return past.Names
	}
	return nil
}
