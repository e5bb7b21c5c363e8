package plan

import (
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/view/report"
)

// verdicts has each completed step as it was when it last had a verdict.
type verdicts map[int]todo.Step

// steady keeps a step's verdict on the screen until another takes its place. willRecheck means that
// a run is going on, which checks a stale step again before it ends.
func (v verdicts) steady(s todo.Step, willRecheck bool) todo.Step {
	last, had := v[s.ID]
	switch {
	case report.HasVerdict(s):
		v[s.ID] = s
		return s
	case !s.Verified && !s.Stale || had && last.Check != s.Check:
		delete(v, s.ID)
		return s
	case s.Stale && !willRecheck:
		if s.Standing == todo.Doubtful && last.Proof == todo.Doubtful {
			s.ProofWhy = last.ProofWhy
		}
		return s
	case !s.Proving && !willRecheck:
		return s
	case had:
		s.Show(todo.Verdict{Proof: last.Proof, Reason: last.ProofReason, Why: last.ProofWhy})
	case s.Standing != "":
		s.Show(todo.Verdict{Proof: s.Standing})
	}
	s.Verified, s.Proving = true, !had && s.Standing == ""
	return s
}

// SetWorking says whether a job is going on.
func (p *Pane) SetWorking(working bool) {
	p.working = working
	p.Refresh()
}

// AllSteps returns the steps of all the conversation's plans as they are shown, oldest first.
func (p *Pane) AllSteps() []todo.Step { return slices.Concat(p.earlier, p.steps) }

// ReadEarlier reads the steps that have left the plan, whose verdicts may come late.
func (p *Pane) ReadEarlier() {
	p.earlier = slices.DeleteFunc(slices.Concat(p.record.Plans()...), func(s todo.Step) bool { return p.index(s.ID) >= 0 })
}
