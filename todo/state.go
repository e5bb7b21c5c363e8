package todo

import "fmt"

// verdict is a proof, with the check and the version of the files that it was worked out for.
type verdict struct {
	Proof   Proof  `json:"proof"`
	Why     string `json:"why"`
	Check   string `json:"check"`
	Version int    `json:"version"`
}

// move is the one place where a step's status changes.
func (p *Plan) move(s *Step, to Status) {
	s.Status = to
	if to != Completed {
		p.past(s.ID).Passed = ""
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

// updateVerdict is the one place that decides whether a step is verified, and what its proof is.
func (p *Plan) updateVerdict(s *Step) {
	past := p.past(s.ID)
	s.Verified = s.Status == Completed && s.Check != "" && past.Passed == s.Check && s.Replaced == "" && !s.Stale
	s.Proof, s.ProofWhy, s.Proving = "", "", false
	if !s.Verified {
		return
	}
	s.Proof, s.ProofWhy = Passed, "the check passes, and has not been tried without the work"
	if v := past.Verdict; v != nil && v.Check == s.Check && v.Version == past.PassedAt {
		s.Proof, s.ProofWhy = v.Proof, v.Why
	} else {
		s.Proving = past.Proving
	}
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
		return fmt.Errorf("a subagent is already working on step %d", id)
	case s.Status == Completed:
		return fmt.Errorf("step %d is already completed", id)
	}
	p.move(s, InProgress)
	p.past(id).Kept = true
	s.Delegated = true
	return nil
}

// Unjudged returns the verified steps whose proof has not been worked out since their check last
// passed, each with the version of the files then. It marks them as being proved.
func (p *Plan) Unjudged() (versions map[int]int) {
	versions = map[int]int{}
	for i := range p.Steps {
		s := &p.Steps[i]
		past := p.past(s.ID)
		if v := past.Verdict; s.Verified && (v == nil || v.Check != s.Check || v.Version != past.PassedAt) {
			versions[s.ID] = past.PassedAt
			past.Proving = true
			p.updateVerdict(s)
		}
	}
	return versions
}

// SetProof records what was worked out for a step's check at a version of the files. An empty
// proof says that the work was given up. One for another check or version is of no use, and is dropped.
func (p *Plan) SetProof(id int, check string, version int, proof Proof, why string) {
	s, err := p.step(id)
	if err != nil || s.Check != check || p.past(id).PassedAt != version {
		return
	}
	past := p.past(id)
	past.Proving, past.Verdict = false, nil
	if proof != "" {
		past.Verdict = &verdict{proof, why, check, version}
	}
	p.updateVerdict(s)
}

// MarkStale takes verified from the steps whose checks passed at another version of the files, and
// gives it back to those that passed at this one.
func (p *Plan) MarkStale(version int) {
	for i := range p.Steps {
		s := &p.Steps[i]
		past := p.past(s.ID)
		s.Stale = s.Status == Completed && s.Check != "" && past.Passed == s.Check && past.PassedAt != version
		p.updateVerdict(s)
	}
}

// ForgetProofs has every proof worked out again, after something that they rest on has changed.
func (p *Plan) ForgetProofs() {
	for i := range p.Steps {
		p.past(p.Steps[i].ID).Verdict = nil
		p.updateVerdict(&p.Steps[i])
	}
}

// EndWork says that no subagent is at work, and that no proof is being worked out.
func (p *Plan) EndWork() {
	for i := range p.Steps {
		s := &p.Steps[i]
		s.Delegated = false
		p.past(s.ID).Proving = false
		p.updateVerdict(s)
	}
}
