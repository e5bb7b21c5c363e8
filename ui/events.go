package ui

import (
	"context"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/conversation"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/chat"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/plan"
	"github.com/cairn/cairn/ui/internal/screen/status"
	"github.com/cairn/cairn/ui/internal/screen/toollog"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const tickGap = 125 * time.Millisecond

func (h *host) Show(c *conversation.Conversation) {
	h.conversation, h.fill = c, 0
	h.chat, h.log, h.calls = chat.Pane{}, toollog.Pane{}, calls.Tracker{UserCheck: c.Config().Check}
	h.plan = plan.New(h, c.Record(), c.EditPlan)
	c.Record().Replay(h.tell)
	h.chat.EndReply()
	h.calls.FinishAll()
	h.plan.Refresh()
	h.focusInput()
	for _, notice := range c.TakeNotices() {
		h.tell(agent.NoticeEvent{Text: notice})
	}
}

func (h *host) receive(items batch) {
	for _, item := range items {
		switch item := item.(type) {
		case agent.Event:
			h.tell(item)
			h.react(item)
		case apply:
			item()
		}
	}
}

// tell adds an event, live or replayed, to the story in the chat and the tool log.
func (h *host) tell(event agent.Event) {
	switch e := event.(type) {
	case agent.UserEvent:
		h.chat.AddUser(e)
	case agent.TextEvent:
		h.chat.AddText(e.Text)
	case agent.ReasoningEvent:
		h.chat.AddReasoning(e.Text)
	case agent.NoticeEvent:
		h.Notice(theme.Warning, words.Message(e.Text))
	case protocol.Call:
		h.showCall(h.calls.Start(e))
	case agent.ProgressEvent:
		h.calls.Progress(e)
	case agent.ResultEvent:
		if c := h.calls.Finish(e); c != nil {
			h.chat.FinishCall(c)
		}
	case todo.Event:
		h.calls.Steps = e.Steps
	}
}

func (h *host) showCall(c *calls.Call) {
	h.chat.StartCall(c)
	h.log.Add(c)
}

// react does the rest, for an event that is happening now.
func (h *host) react(event agent.Event) {
	c := h.conversation
	switch e := event.(type) {
	case protocol.Busy:
		h.busy()
	case protocol.Idle:
		h.ended(e)
	case protocol.Approval:
		h.requests.AddApproval(e, c, func(rules []string) error { return c.Workspace().ChangeRules(rules, nil) })
		h.notify(words.Say("waiting for you"))
	case protocol.Question:
		h.requests.AddQuestion(e, c.Answer)
		h.notify(words.Say("waiting for you"))
	case protocol.Withdrawn:
		h.requests.Withdraw(e.ID)
	case agent.RetryEvent:
		h.retrying(e)
	case protocol.Changed:
		h.calls.Changed(e.Paths)
		h.plan.CountFiles(e.Step)
	case todo.Event:
		h.plan.Refresh()
		h.narrowLog()
	case protocol.JobEnded:
		output, _ := c.Workspace().JobOutput(e.Job) // its end is news even if its log is gone
		h.showCall(h.calls.JobEnded(e.Job, output))
	case compact.Fill:
		h.fill = 100 * e.Tokens / max(e.Window, 1)
	case compact.Event:
		h.Notice(theme.Muted, words.Say("Compacted from %s to %s tokens. The stored conversation stays whole.", text.Count(e.Before), text.Count(e.After)))
	case protocol.Done:
		h.chat.AddDone(e)
		if c.Mode() == permit.Plan && e.Reason == protocol.Finished && c.CanRunPlan() {
			h.Notice(theme.Accent, words.Say("The plan is ready. %s runs it and its checks; %s edits it.", keys.Send.Key(), keys.NextPane.Key()))
		}
	}
}

func (h *host) retrying(e agent.RetryEvent) {
	h.chat.DropReply()
	if e.Error == "" {
		return
	}
	h.Notice(theme.Warning, words.Say("Trying again: %s", words.Message(e.Error)))
	if h.work != nil {
		h.work.RetryAt = time.Now().Add(time.Duration(e.Wait * float64(time.Second)))
	}
}

func (h *host) busy() {
	h.calls.UserCheck = h.conversation.Config().Check
	if h.work == nil {
		h.work = &status.Work{Begun: time.Now()}
		h.tick(h.work)
	}
}

// tick keeps the spinner and the clocks moving. An idle screen has no timer.
func (h *host) tick(w *status.Work) {
	if h.work == w {
		widget.Spin()
		h.calls.Tick()
		h.plan.List.Redraw()
		h.After(tickGap, func() { h.tick(w) })
	}
}

func (h *host) ended(e protocol.Idle) {
	h.work = nil
	h.chat.EndReply()
	h.calls.FinishAll()
	h.plan.Refresh()
	h.findBranch()
	if h.away {
		h.notify(words.Say("finished"))
	}
	if e.Unsent != "" {
		h.input.Offer(e.Unsent)
	}
}

// returned looks at what the user may have changed while they were in another window.
func (h *host) returned() {
	h.away = false
	h.findBranch()
}

func (h *host) findBranch() {
	w := h.conversation.Workspace()
	h.Background(func(ctx context.Context) func() {
		branch := w.Branch(ctx)
		return func() { h.branch = branch }
	})
}

func (h *host) notify(what string) {
	if *h.conversation.Config().Notify {
		h.device.Notify(what)
	}
}
