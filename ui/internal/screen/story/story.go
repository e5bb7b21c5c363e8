// Package story takes a conversation's events, live or replayed, to the chat and the tool log.
package story

import (
	"cmp"
	"errors"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/todo/prover"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/chat"
	"github.com/cairn/cairn/ui/internal/screen/toollog"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Story is what has happened in one conversation. The zero value is empty.
type Story struct {
	Chat  chat.Pane
	Log   toollog.Pane
	Calls calls.Tracker
}

// Tell adds an event. One that is no part of the story is ignored.
func (s *Story) Tell(event agent.Event) {
	switch e := event.(type) {
	case agent.UserEvent:
		s.Chat.AddUser(e)
	case agent.TextEvent:
		s.Chat.AddText(e.Text)
	case agent.ReasoningEvent:
		s.Chat.AddReasoning(e.Text)
	case agent.NoticeEvent:
		s.Chat.AddNotice(theme.Warning, words.Error(cmp.Or(e.Message, errors.New(e.Text))))
	case protocol.Call:
		s.Add(s.Calls.Start(e))
	case agent.ProgressEvent:
		s.Calls.Progress(e)
	case parallel.Status:
		if e.Step == 0 && e.Attempt == 1 && e.State == parallel.Waiting {
			s.Chat.AddNotice(theme.Muted, words.Say("The attempts work in copies of the project. /subagents shows each one."))
		}
	case ledger.Changed:
		s.Calls.Changed(e)
	case agent.ResultEvent:
		if c := s.Calls.Finish(e); c != nil {
			s.Chat.FinishCall(c)
		}
	case todo.Event:
		s.Calls.FollowPlan(e.Steps)
		s.Chat.FollowPlan(e.Steps)
	case prover.Event:
		s.Chat.SetVerdict(e.Step)
	case protocol.Done:
		s.Chat.AddDone(e)
	}
}

// Add shows a call in both panes.
func (s *Story) Add(c *calls.Call) {
	s.Chat.StartCall(c)
	s.Log.Add(c)
}

// Rest says that nothing is going on any more.
func (s *Story) Rest() {
	s.Chat.EndReply()
	s.Calls.FinishAll()
}
