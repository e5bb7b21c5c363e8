package todo

import "github.com/cairn/cairn/agent/notice"

// move is the one place where a step's status changes.
func (p *Plan) move(s *Step, to Status) {
	s.Status = to
	if to != Completed {
		past := p.past(s.ID)
		past.Passed, past.Verdict, past.Doubt, past.Mended = "", nil, nil, false
		s.Stale = false
	}
	if to != InProgress {
		s.Delegated = false
	}
	p.updateVerdict(s)
}

// ask moves a step as the model asks, and reports whether it must first pass its check. It then stays in progress.
func (p *Plan) ask(s *Step, to Status) (needsCheck bool) {
	if s.Delegated {
		return false // its subagent decides
	}
	passed := s.Status == Completed && p.past(s.ID).Passed == s.Check
	if to == Completed && s.Check != "" && !passed {
		p.move(s, InProgress)
		return true
	}
	p.move(s, to)
	return false
}

// startNext puts the first pending step after index in progress, wrapping round, unless one already is.
func (p *Plan) startNext(index int) {
	for i := range p.Steps {
		if s := &p.Steps[(index+1+i)%len(p.Steps)]; s.Status == Pending && p.Current().ID == 0 {
			p.move(s, InProgress)
		}
	}
}

// Start puts the first pending step in progress, unless one already is.
func (p *Plan) Start() { p.startNext(-1) }

// Delegate says whether a subagent is working on an open step. While one is, the model cannot move it.
func (p *Plan) Delegate(id int, working bool) error {
	s, err := p.step(id)
	switch {
	case err != nil:
		return err
	case !working:
		s.Delegated = false
		return nil
	case s.Delegated:
		return notice.New("a subagent is already working on step %d", id)
	case s.Status == Completed:
		return notice.New("step %d is already completed", id)
	}
	p.move(s, InProgress)
	p.past(id).Kept = true
	s.Delegated = true
	return nil
}

// EndDelegations says that no subagent is at work.
func (p *Plan) EndDelegations() {
	for i := range p.Steps {
		p.Steps[i].Delegated = false
	}
}

// AddUnplanned adds the step for a prompt that changed files and made no plan, and returns its id.
// ran is how its check went, if it has one. Without one it is completed, and unverified.
func (p *Plan) AddUnplanned(step Step, ran CheckRun) int {
	p.marks.LastID++
	step.ID, step.Status, step.Unplanned = p.marks.LastID, Completed, true
	p.Steps = append(p.Steps, step)
	if step.Check != "" {
		p.recordCheck(step.Check, ran, []int{step.ID})
	}
	return step.ID
}

// Reopen opens a completed step again, and brings it back if it belongs to an earlier plan.
func (p *Plan) Reopen(step Step) {
	if p.index(step.ID) < 0 {
		p.Steps = append(p.Steps, Step{ID: step.ID, Content: step.Content, Check: step.Check, CheckBy: step.CheckBy, Status: Completed})
	}
	if s := &p.Steps[p.index(step.ID)]; !s.Open() {
		p.move(s, Pending)
		p.report(s.ID, "reopened")
	}
	p.Start()
}
