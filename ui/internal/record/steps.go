package record

import (
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/snapshot"
)

// Steps is what the record knows of each step of the plan.
type Steps struct{ record *Record }

// Steps returns that view of it.
func (r *Record) Steps() Steps { return Steps{r} }

// Plan returns the plan as it is now.
func (s Steps) Plan() todo.Plan { return s.record.Plan() }

// Plans returns the last state of each plan, oldest first.
func (s Steps) Plans() [][]todo.Step { return s.record.Plans() }

// Changes reports whether a point has changed any file.
func (s Steps) Changes(p ledger.Point) bool { return s.record.Ledger.Work.Has(p) }

// StepChange returns a step's net change, and whether the snapshots left some of it out.
func (s Steps) StepChange(step int) ([]snapshot.File, bool) {
	return s.record.Ledger.Work.StepChange(step)
}

// Work returns what a step has cost so far.
func (s Steps) Work(step int) Work { return s.record.Costs.Of(step) }
