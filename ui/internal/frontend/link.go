// Package frontend is the way from a conversation to its user: events and notices go out, and answers come back.
package frontend

import (
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/workspace"
)

// Options say what a front end can do.
type Options struct {
	// Interactive means that it answers requests. Otherwise whatever would ask is refused.
	Interactive bool
	// NoQuestions means that of those it answers only approvals.
	NoQuestions bool
	// TakesCutReplies says that the front end tells the user of a reply that reached the output limit, and they decide whether it goes on.
	TakesCutReplies bool
	// Editor, if set, holds text that the user has not saved.
	Editor *tools.Editor
}

// Link is shared by a conversation and its subagents. It is safe for concurrent use.
type Link struct {
	Options
	Notices    Notices
	Requests   Requests
	Checks     ApprovedChecks
	Foreground Foreground

	// emitMu guards listener and planRevision, and is held while the listener runs. Take it before a conversation's lock.
	emitMu       sync.Mutex
	listener     func(agent.Event)
	planRevision int64
}

// Listen sends the events to listener, one at a time. It may be called on any goroutine, the caller's
// of a method included. It may block, but must not call the conversation.
func (l *Link) Listen(listener func(agent.Event)) {
	l.emitMu.Lock()
	defer l.emitMu.Unlock()
	l.listener = listener
}

// Emit passes an event on. A plan that a later one has overtaken is dropped.
func (l *Link) Emit(event agent.Event) { l.EmitFrom(func() agent.Event { return event }) }

// EmitFrom emits what choose returns, unless that is nil. No other event comes in between.
func (l *Link) EmitFrom(choose func() agent.Event) {
	l.emitMu.Lock()
	defer l.emitMu.Unlock()
	event := choose()
	if plan, isPlan := event.(todo.Event); isPlan && plan.Revision != 0 {
		if plan.Revision < l.planRevision {
			return
		}
		l.planRevision = plan.Revision
	}
	if event != nil && l.listener != nil {
		l.listener(event)
	}
}

// JobEnded tells a front end that stays open between runs. Any other sees what the model is told.
func (l *Link) JobEnded(job tools.Job) {
	if l.Interactive {
		l.Emit(protocol.JobEnded{Job: job})
	}
}

// Asker returns how a gate reaches the user, or nil if it cannot.
func (l *Link) Asker() workspace.Ask {
	if !l.Interactive {
		return nil
	}
	return l.Requests.askApproval
}
