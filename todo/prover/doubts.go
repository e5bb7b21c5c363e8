package prover

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	// acceptedKey has, for each test file, the journal's length when the user accepted its changes.
	acceptedKey ledger.Key[map[string]int] = "accepted"
	// doubtedKey has every change to a test that has been doubted and not accepted.
	doubtedKey ledger.Key[[]snapshot.Change] = "doubted"
	// runDoubtKey has the changes to tests that the last run as a whole is doubtful for.
	runDoubtKey ledger.Key[[]snapshot.Change] = "doubt:run"
)

// doubtKey has the changes to tests that a step is doubtful for. Step 0 stands for the user's check.
func doubtKey(step int) ledger.Key[[]snapshot.Change] {
	if step == 0 {
		return "doubt:point:p0"
	}
	return ledger.Key[[]snapshot.Change](fmt.Sprint("doubt:point:", step))
}

// Doubts has the changes to tests that verdicts are doubtful for, until the user accepts them.
type Doubts struct{ ledger *ledger.Ledger }

func (d Doubts) note(step int, tests []snapshot.Change) error { return d.set(doubtKey(step), tests) }

func (d Doubts) set(key ledger.Key[[]snapshot.Change], tests []snapshot.Change) error {
	if slices.Equal(tests, key.Get(d.ledger.Thread)) {
		return nil
	}
	err := doubtedKey.Change(d.ledger.Thread, func(doubted []snapshot.Change) []snapshot.Change { return append(doubted, tests...) })
	return errors.Join(err, key.Set(d.ledger.Thread, tests))
}

// Of returns the changes that a step is doubtful for. Step 0 stands for the user's check, and for the run as a whole.
func (d Doubts) Of(step int) []snapshot.Change {
	own := doubtKey(step).Get(d.ledger.Thread)
	s := d.ledger.Plan().Step(step)
	if len(own) == 0 && (step == 0 || s.Proof == todo.Doubtful || s.Standing == todo.Doubtful) {
		return runDoubtKey.Get(d.ledger.Thread)
	}
	return own
}

// Accept takes those changes for the user's own. It reports whether there were any.
func (d Doubts) Accept(step int) (found bool, err error) {
	thread, paths := d.ledger.Thread, snapshot.Paths(d.Of(step))
	if len(paths) == 0 {
		return false, nil
	}
	position := d.ledger.Journal.Len()
	without := func(changes []snapshot.Change) []snapshot.Change {
		return slices.DeleteFunc(changes, func(c snapshot.Change) bool { return slices.Contains(paths, c.Path) })
	}
	return true, errors.Join(
		acceptedKey.Change(thread, func(accepted map[string]int) map[string]int { return ledger.WithPosition(accepted, position, paths...) }),
		doubtedKey.Change(thread, without), runDoubtKey.Change(thread, without), doubtKey(step).Change(thread, without))
}

// MayDoubt reports whether a verdict on the prompts from one on could turn out doubtful: they have
// altered a test that was there before them, or one that had failed.
func (p *Prover) MayDoubt(firstPrompt int, state ledger.State) bool {
	l := p.config.Ledger
	r, begin := newReader(l, state), l.Points.Start(ledger.Point{Prompt: firstPrompt})
	return slices.ContainsFunc([]int{begin, max(begin, l.Failures.Latest())}, func(position int) bool {
		_, alter, _ := p.Judge.TestChanges(r.unacceptedSince(position)) // what cannot be read counts as altered
		return alter
	})
}

// DoubtRun records the verdict on what a run did to the tests, which may be zero. Doubt falls on the verified
// steps that changed those tests or, if there is none, on all that are verified.
func (p *Prover) DoubtRun(doubt proof.Verdict) error {
	l, paths := p.config.Ledger, snapshot.Paths(doubt.Tests)
	if err := p.Doubts.set(runDoubtKey, doubt.Tests); err != nil || doubt.Proof == "" {
		return err
	}
	verified := slices.DeleteFunc(l.Plan().Steps, func(s todo.Step) bool { return !s.Verified })
	authors := slices.DeleteFunc(slices.Clone(verified), func(s todo.Step) bool {
		changes, _ := l.Work.Changes(ledger.Point{Step: s.ID}) // then the doubt falls on all
		return !slices.ContainsFunc(changes, func(c snapshot.Change) bool { return slices.Contains(paths, c.Path) })
	})
	if len(authors) == 0 {
		authors = verified
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.amend(func(plan *todo.Plan) {
		for _, step := range authors {
			plan.SetDoubt(step.ID, &doubt.Verdict)
		}
	})
	return nil
}
