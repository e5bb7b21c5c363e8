package todo

import (
	"cmp"
	"slices"
)

// Proof says how much a passing check shows.
type Proof string

// The first that applies is a verified step's proof.
const (
	// Doubtful means that the check passes only because tests were changed.
	Doubtful Proof = "doubtful"
	// Proved means that the check holds the step's work: it passes with that, and fails without it.
	Proved Proof = "proved"
	// Passed means that neither could be shown.
	Passed Proof = "passed"
)

// Reason says why a check has only [Passed].
type Reason string

// The reasons.
const (
	// NotNeeded means that the check also passes without the work, as after a refactoring.
	NotNeeded Reason = "not_needed"
	// NoCode means that it rests only on comments or tests, or that nothing changed.
	NoCode Reason = "no_code"
	// Shallow means that it also passes with the new functions hollow.
	Shallow Reason = "shallow"
	// SpecialCase means that it passes by a condition that was made for the test.
	SpecialCase Reason = "special_case"
	// Untried means that it could not be tried.
	Untried Reason = "untried"
)

// Verdict is what a passing check shows. Package proof decides it.
type Verdict struct {
	Proof  Proof  `json:"proof"`
	Reason Reason `json:"reason,omitempty"`
	// Why says so in words that name the files.
	Why string `json:"why"`
}

// Pass is when a check passed.
type Pass struct {
	// Version is that of the files, and At how many changes to them had been made.
	Version int `json:"version"`
	At      int `json:"at,omitempty"`
}

// verdict is a step's, with the check that it is about.
type verdict struct {
	Verdict
	Check string `json:"check"`
	Pass
}

func (past *stepPast) verdictOn(check string) *Verdict {
	if past.Verdict == nil || past.Verdict.Check != check {
		return nil
	}
	return &past.Verdict.Verdict
}

func (past *stepPast) sameVerdicts(other *stepPast) bool {
	return past.Verdict == other.Verdict && past.Doubt == other.Doubt
}

// updateVerdict is the one place that decides whether a step is verified, and which verdict it shows.
func (p *Plan) updateVerdict(s *Step) {
	past := p.past(s.ID)
	passed := s.Status == Completed && s.Check != "" && past.Passed == s.Check && s.Replaced == ""
	shown := cmp.Or(past.Doubt, past.verdictOn(s.Check))
	s.Verified = passed && !s.Stale
	s.Proving = passed && past.Proving && shown == nil
	s.Proof, s.ProofReason, s.ProofWhy, s.Standing = "", "", "", ""
	switch {
	case s.Verified && shown == nil:
		s.Show(NotTried)
	case s.Verified:
		s.Show(*shown)
	case passed && shown != nil:
		s.Standing = shown.Proof
	}
}

// NotTried stands for a verdict that has not been worked out.
var NotTried = Verdict{Passed, Untried, "the check passes, and has not been tried without the work"}

// Show gives a step that is no longer in the plan a verdict. The plan sees to its own.
func (s *Step) Show(v Verdict) {
	s.Proof, s.ProofReason, s.ProofWhy = v.Proof, v.Reason, v.Why
}

// StepsWithoutProof returns the verified steps whose verdict has yet to be worked out.
func (p Plan) StepsWithoutProof() []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return !s.Verified || p.past(s.ID).verdictOn(s.Check) != nil })
}

// PassedAt returns the version of the files on which a step's check last passed.
func (p Plan) PassedAt(id int) int { return p.past(id).PassedAt }

// JudgedOn reports whether a step has a verdict that was worked out on this very version of the files.
func (p Plan) JudgedOn(id, version int) bool {
	past := p.past(id)
	return past.Verdict != nil && past.Verdict.Version == version && past.Doubt == nil
}

func (p *Plan) changePast(id int, change func(*stepPast)) {
	if i := p.index(id); i >= 0 {
		change(p.past(id))
		p.updateVerdict(&p.Steps[i])
	}
}

// MarkProving says that a step's verdict is being worked out.
func (p *Plan) MarkProving(id int) { p.changePast(id, func(past *stepPast) { past.Proving = true }) }

// EndProving says that no verdict is being worked out.
func (p *Plan) EndProving() {
	for _, s := range p.Steps {
		p.changePast(s.ID, func(past *stepPast) { past.Proving = false })
	}
}

// SetVerdict records what a step's check showed at one pass.
func (p *Plan) SetVerdict(id int, check string, pass Pass, v Verdict) {
	if s := p.Step(id); s.Status == Completed && s.Check == check {
		p.changePast(id, func(past *stepPast) { past.Verdict, past.Proving = &verdict{v, check, pass}, false })
	}
}

// ForgetVerdict has a step's verdict worked out again, after something that it rests on has changed.
func (p *Plan) ForgetVerdict(id int) {
	if !p.past(id).Mended { // its check can never pass again
		p.changePast(id, func(past *stepPast) { past.Verdict, past.Doubt = nil, nil })
	}
}

// SetDoubt overrules a step's verdict, for what the run did to tests that its own check does not run. nil ends that.
func (p *Plan) SetDoubt(id int, doubt *Verdict) {
	p.changePast(id, func(past *stepPast) { past.Doubt = doubt })
}

// KeepVerdicts takes from a later state of the plan the verdicts on passes that came after at most so
// many changes to files. They arrive after the next step has begun, so a rewind to that would lose them.
func (p *Plan) KeepVerdicts(later Plan, changes int) {
	for _, s := range p.Steps {
		if v := later.past(s.ID).Verdict; v != nil && v.At <= changes && p.past(s.ID).Verdict == nil {
			p.SetVerdict(s.ID, v.Check, v.Pass, v.Verdict)
		}
	}
}

// MarkStale takes verified from the steps whose checks passed at another version of the files, and
// gives it back to those that passed at this one.
func (p *Plan) MarkStale(version int) {
	for i := range p.Steps {
		s := &p.Steps[i]
		past := p.past(s.ID)
		s.Stale = s.Status == Completed && s.Check != "" && past.Passed == s.Check && past.PassedAt != version && !past.Mended
		p.updateVerdict(s)
	}
}
