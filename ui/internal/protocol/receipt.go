package protocol

import (
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

// Receipt is what a run did, what proves it, and what it cost.
type Receipt struct {
	Steps []todo.Step
	// StepFiles is each step's net change, and Files the run's.
	StepFiles map[int][]snapshot.File
	Files     []snapshot.File
	// Unrecorded are the steps whose changes the snapshots left out, in whole or in part.
	Unrecorded map[int]bool
	// Check is the user's test of the whole task, if it ran.
	Check  string
	Passed bool
	// Verdict judges that check, if it passed. Proving means that it is still being worked out.
	Verdict todo.Verdict
	Proving bool
	// Dropped are the words of the open steps that the model removed.
	Dropped []string
	Usage   agent.Usage
	Took    time.Duration
}

// Empty reports whether the run was only talk.
func (r Receipt) Empty() bool { return len(r.Steps) == 0 && len(r.Files) == 0 && r.Check == "" }
