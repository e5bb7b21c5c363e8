package frontend

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/todo"
)

// ApprovedChecks are commands that the user has let run as checks. They are not stored.
type ApprovedChecks struct {
	// ofPlan last as long as the plan that they were approved with has work left.
	ofPlan sync.Map
	// usual has the answer for the project's usual test command, which is asked for once.
	usual sync.Map
}

// Approve lets the checks of steps, which the user has seen, run without asking.
// A check that the model changes afterwards asks again.
func (a *ApprovedChecks) Approve(steps []todo.Step) {
	for _, step := range steps {
		if step.Check != "" {
			a.ofPlan.Store(step.Check, true)
		}
	}
}

// Unapproved returns the steps whose checks the user has neither written nor approved.
func (a *ApprovedChecks) Unapproved(steps []todo.Step) []todo.Step {
	return slices.DeleteFunc(steps, func(s todo.Step) bool { return s.Check == "" || s.CheckBy == todo.ByUser || a.Has(s.Check) })
}

// Has reports whether a command may run without asking.
func (a *ApprovedChecks) Has(command string) bool {
	_, withPlan := a.ofPlan.Load(command)
	asUsual, _ := a.usual.Load(command)
	return withPlan || asUsual == true
}

// EndPlan ends the approvals that came with a plan.
func (a *ApprovedChecks) EndPlan() { a.ofPlan.Clear() }

// AskOnce returns what ask said of the usual test command the first time that it gave an answer.
func (a *ApprovedChecks) AskOnce(command string, ask func() (approved, answered bool)) bool {
	if answer, asked := a.usual.Load(command); asked {
		return answer == true
	}
	approved, answered := ask()
	if answered {
		a.usual.Store(command, approved)
	}
	return approved
}
