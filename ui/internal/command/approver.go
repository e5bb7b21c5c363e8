package command

import (
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// Approver answers a conversation's approvals, one by one or for all the plan's checks.
type Approver struct{ Conversation *conversation.Conversation }

// Approve answers one.
func (a Approver) Approve(id protocol.RequestID, answer permit.Answer) {
	a.Conversation.User.Requests.Approve(id, answer)
}

// UnapprovedChecks returns the steps whose checks would ask.
func (a Approver) UnapprovedChecks() []todo.Step { return UnapprovedChecks(a.Conversation) }

// ApproveChecks lets the checks of steps, which the user has seen, run without asking.
func (a Approver) ApproveChecks(steps []todo.Step) { a.Conversation.User.Checks.Approve(steps) }

// Mode returns how much runs without asking.
func (a Approver) Mode() permit.Mode { return a.Conversation.Workspace.Gate.Mode() }

// SetMode changes that.
func (a Approver) SetMode(mode permit.Mode) error { return a.Conversation.Workspace.Gate.SetMode(mode) }

// Workers returns the subagents that may be asking.
func (a Approver) Workers() []parallel.Status { return a.Conversation.Workers.List() }
