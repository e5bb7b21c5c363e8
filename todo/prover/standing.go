package prover

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

// reviewedKey has the version of the files for which the plan's verdicts were last found to stand.
const reviewedKey ledger.Key[int] = "reviewed"

// standing finds the verdicts that later changes have made untrue, whoever made those. The prover's lock guards it.
type standing struct {
	ledger *ledger.Ledger
	judge  *proof.Judge

	// reviewed is zero until the project has been looked at.
	reviewed   ledger.State
	footprints map[int]proof.Footprint
	// retries has the steps that the model was asked to test better, and whether each may still be tried again.
	retries map[int]bool
}

func (s *standing) reset() { s.reviewed, s.footprints = ledger.State{}, nil }

// note remembers the work that a step's verdict is about.
func (s *standing) note(step int, work []snapshot.Change) {
	if s.footprints == nil {
		s.footprints = map[int]proof.Footprint{}
	}
	s.footprints[step], _ = s.judge.Footprint(work) // work that cannot be read gets no proof either
}

func (s *standing) footprint(step int) proof.Footprint {
	if _, known := s.footprints[step]; !known {
		work, _ := s.ledger.Work.Changes(ledger.Point{Step: step}) // as in note
		s.note(step, work)
	}
	return s.footprints[step]
}

// allowRetry reports false for a step that has had its one.
func (s *standing) allowRetry(step int) bool {
	if _, had := s.retries[step]; had {
		return false
	}
	if s.retries == nil {
		s.retries = map[int]bool{}
	}
	s.retries[step] = true
	return true
}

// isDue reports whether a review of state is of use. While no check has passed on it, no verdict is
// shown for it, and the files that the verdicts are about may come back.
func (s *standing) isDue(state ledger.State) bool {
	plan := s.ledger.Plan()
	return state.Version == reviewedKey.Get(s.ledger.Thread) ||
		slices.ContainsFunc(plan.Steps, func(step todo.Step) bool { return plan.PassedAt(step.ID) == state.Version })
}

func (s *standing) hasReviewed() bool { return s.reviewed.Tree.Version() != 0 }

// review returns the steps whose verdicts, made or on their way, do not stand on state.
func (s *standing) review(state ledger.State) (outdated []int) {
	earlier, plan := s.reviewed, s.ledger.Plan()
	s.reviewed = state
	if state.Err != nil || state.Version == reviewedKey.Get(s.ledger.Thread) {
		return nil
	}
	_ = reviewedKey.Set(s.ledger.Thread, state.Version) // at worst the verdicts are worked out again
	later, err := s.changesSince(earlier, state)
	for _, step := range plan.Steps {
		switch {
		case plan.JudgedOn(step.ID, state.Version):
		case err != nil, later.alterTest, step.Proof == todo.Doubtful, step.Standing == todo.Doubtful, step.Status != todo.Completed:
			outdated = append(outdated, step.ID)
		case later.touchTest && s.retries[step.ID]:
			s.retries[step.ID] = false
			outdated = append(outdated, step.ID)
		case step.Check != "" && s.footprint(step.ID).UndoneBy(later.footprint):
			outdated = append(outdated, step.ID)
		}
	}
	return outdated
}

// laterChanges is what has happened to the files since the last review.
type laterChanges struct {
	footprint            proof.Footprint
	touchTest, alterTest bool
}

var errUnknownChanges = errors.New("the files changed while cairn was not running")

func (s *standing) changesSince(earlier, now ledger.State) (later laterChanges, err error) {
	if earlier.Tree.Version() == 0 {
		return later, errUnknownChanges
	}
	changes := now.Tree.Since(earlier.Tree).Changes
	if later.touchTest, later.alterTest, err = s.judge.TestChanges(changes); err != nil {
		return later, err
	}
	later.footprint, err = s.judge.Footprint(changes)
	return later, err
}
