package parallel

import (
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
)

// WorkerID names a subagent that works in a copy of the project. They count from 1.
type WorkerID int

// State is how far a worker has got.
type State string

// A worker waits for its turn, works, and has its work judged. The other states are ends.
const (
	Waiting  State = "waiting"
	Working  State = "working"
	Passed   State = "passed"
	Merged   State = "merged"
	Failed   State = "failed"
	Conflict State = "conflict"
	Stopped  State = "stopped"
	// Outdone passed, but another attempt was merged.
	Outdone State = "outdone"
)

// Status reports a worker whenever its state, its latest call or its tokens change.
type Status struct {
	ID WorkerID `json:"id"`
	// Step is what it works on, or 0 for the whole prompt.
	Step int `json:"step"`
	// Attempt counts from 1 among those that compete, and is 0 if none does.
	Attempt int   `json:"attempt,omitempty"`
	State   State `json:"state"`
	// Conversation is the id of its own conversation, once it has begun.
	Conversation string `json:"conversation,omitempty"`
	// Call is its latest call, in one line.
	Call  string      `json:"call,omitempty"`
	Proof todo.Proof  `json:"proof,omitempty"`
	Usage agent.Usage `json:"usage"`
	Begun time.Time   `json:"begun,omitzero"`
	Ended time.Time   `json:"ended,omitzero"`
}

// Active reports whether the worker can still be steered or stopped.
func (s Status) Active() bool { return s.State == Waiting || s.State == Working }

// Type returns "worker".
func (Status) Type() string { return "worker" }
