// Package protocol is what a front end hears from a conversation, besides the events of package agent,
// todo and its packages, compact and permit. Events arrive one at a time, in order.
package protocol

import (
	"encoding/json"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/permit"
)

// UserShell is the name of a call that the user typed after "!", and the source of the message about it.
const UserShell = "shell"

// Busy says that a job has begun: a run, a compaction or a command of the user's.
type Busy struct{}

// Idle says that the job has ended. Unsent is what the user typed for a run that was stopped first.
type Idle struct {
	Unsent string `json:"unsent"`
}

// Call is a call with the step that it belongs to, if any.
type Call struct {
	agent.CallEvent
	Step int `json:"step"`
	// Worker is the subagent that makes it, if that works in a copy of the project.
	Worker parallel.WorkerID `json:"worker,omitempty"`
}

// Usage is a model call's tokens with the step that they belong to, if any.
type Usage struct {
	agent.UsageEvent
	Step int `json:"step"`
}

// Why a run ended.
const (
	Finished    = "finished"
	Unfinished  = "unfinished"
	MaxRounds   = "max_rounds"
	MaxCost     = "max_cost"
	Interrupted = "interrupted"
	Failed      = "error"
)

// Done is a run's last event.
type Done struct {
	Reason  string           `json:"reason"`
	Text    string           `json:"text"`
	Error   string           `json:"error"`
	Refused []permit.Refusal `json:"refused"`
	Output  json.RawMessage  `json:"output,omitempty"`
	// Why says what is left, when the run stopped short without an error.
	Why string `json:"why,omitempty"`
	// Dropped are the words of the open steps that the model removed.
	Dropped []string `json:"dropped,omitempty"`
	// Proof, ProofReason and ProofWhy judge the user's check, if it passed.
	Proof       todo.Proof  `json:"proof,omitempty"`
	ProofReason todo.Reason `json:"proof_reason,omitempty"`
	ProofWhy    string      `json:"proof_why,omitempty"`
	// CutOff is why the last reply is not whole, as in [agent.Message].
	CutOff  string  `json:"-"`
	Receipt Receipt `json:"-"`
}

// Type returns "busy".
func (Busy) Type() string { return "busy" }

// Type returns "idle".
func (Idle) Type() string { return "idle" }

// Type returns "done".
func (Done) Type() string { return "done" }
