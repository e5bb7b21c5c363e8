package protocol

import (
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/permit"
)

// RequestID names something that a run waits for the user to answer.
type RequestID int

// Approval asks whether a call may run. The answer goes to the conversation's Approve.
type Approval struct {
	ID RequestID
	// CallID is the call that waits, and Step the step that it belongs to, if any.
	CallID string
	Step   int
	// CheckOf is the step whose check the command is, if any.
	CheckOf int
	// Worker is the subagent that asks, if it works in a copy of the project.
	Worker parallel.WorkerID
	permit.Question
}

// Question is the model's question to the user. The answer goes to the conversation's Answer.
type Question struct {
	ID       RequestID
	Question string
	Choices  []string
	// Own is set if cairn itself asks. It is the question as data, and the choices are Yes and No.
	Own error
}

// The answers to a question of cairn's own.
const (
	Yes = "yes"
	No  = "no"
)

// Withdrawn takes back a request that needs no answer any more.
type Withdrawn struct{ ID RequestID }

// Type returns "approval".
func (Approval) Type() string { return "approval" }

// Type returns "question".
func (Question) Type() string { return "question" }

// Type returns "withdrawn".
func (Withdrawn) Type() string { return "withdrawn" }
