package ui

import (
	"context"
	"slices"
	"time"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/todo/prover"
	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/plan"
	"github.com/cairn/cairn/ui/internal/screen/status"
	"github.com/cairn/cairn/ui/internal/screen/story"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const tickGap = 125 * time.Millisecond

func (h *host) Show(c *conversation.Conversation) {
	h.conversation, h.fill, h.commented = c, storedFill(c), nil
	h.story = story.Story{Calls: calls.Tracker{UserCheck: c.Config().Check}}
	h.plan = plan.New(h, c.Record.Steps(), h.editPlan)
	c.Record.Replay(h.story.Tell)
	h.story.Rest()
	h.lookForStaleSteps()
	h.plan.Refresh()
	h.focusInput()
	c.User.Notices.Show(h.story.Tell)
	h.Task(func(ctx context.Context) func() {
		c.Prover.Finish(ctx)
		return func() {}
	})
}

// storedFill is that of the last request whose size the server reported.
func storedFill(c *conversation.Conversation) compact.Fill {
	model := c.Settings().Model
	for _, m := range slices.Backward(c.Record.Thread.Messages()) {
		if m.Usage.Input > 0 && model != nil {
			return compact.Fill{Tokens: m.Usage.Input, Window: model.Window()}
		}
	}
	return compact.Fill{}
}

func (h *host) receive(items batch) {
	for _, item := range items {
		switch item := item.(type) {
		case agent.Event:
			h.story.Tell(item)
			h.react(item)
		case apply:
			item()
		case tick:
			item()
		}
	}
}

// react does all that an event needs, besides its place in the story.
func (h *host) react(event agent.Event) {
	c := h.conversation
	switch e := event.(type) {
	case protocol.Busy:
		h.busy()
	case protocol.Idle:
		h.ended(e)
	case protocol.Approval:
		h.requests.AddApproval(e, command.Approver{Conversation: c}, func(rules []string) error { return c.Workspace.ChangeRules(rules, nil) })
		h.notify(words.Say("waiting for you"))
	case protocol.Question:
		h.requests.AddQuestion(e, c.User.Requests.Answer)
		h.notify(words.Say("waiting for you"))
	case protocol.Withdrawn:
		h.requests.Withdraw(e.ID)
	case agent.RetryEvent:
		h.retrying(e)
	case ledger.Changed:
		h.plan.CountFiles(e.Step)
	case parallel.Status:
		h.plan.SetWorker(e)
	case todo.Event:
		h.plan.Refresh()
		h.dialogs.Refresh()
	case prover.Event:
		if h.conversation.Record.Plan().Step(e.Step.ID).ID == 0 { // or else the plan's own event tells of it
			h.plan.ReadEarlier()
			h.dialogs.Refresh()
		}
	case protocol.JobEnded:
		output, _ := c.Workspace.JobOutput(e.Job) // its end is news even if its log is gone
		h.story.Add(h.story.Calls.JobEnded(e.Job, output))
	case compact.Fill:
		h.fill = e
	case compact.Event:
		h.Notice(theme.Muted, words.Say("Compacted from %s to %s tokens. The stored conversation stays whole.", text.Count(e.Before), text.Count(e.After)))
	case protocol.Done:
		if c.Workspace.Gate.Mode() == permit.Plan && e.Reason == protocol.Finished && command.CanRunPlan(c) {
			h.Notice(theme.Accent, words.Say("The plan is ready. %s runs it and its checks; %s edits it.", keys.Send.Key(), keys.NextPane.Key()))
		}
	}
}

func (h *host) retrying(e agent.RetryEvent) {
	h.story.Chat.DropReply()
	if e.Error == "" {
		return
	}
	h.Notice(theme.Warning, words.Say("Trying again: %s", words.Message(e.Error)))
	if h.work != nil {
		h.work.RetryAt = time.Now().Add(time.Duration(e.Wait * float64(time.Second)))
	}
}

func (h *host) busy() {
	h.story.Calls.UserCheck = h.conversation.Config().Check
	if h.work == nil {
		h.work = &status.Work{Begun: time.Now()}
		h.plan.SetWorking(true)
		h.tick(h.work)
	}
}

// tick keeps the spinner and the clocks moving. An idle screen has no timer.
func (h *host) tick(w *status.Work) {
	if h.work == w {
		widget.Spin()
		h.story.Calls.Tick()
		h.plan.List.Redraw()
		time.AfterFunc(tickGap, func() { h.inbox.push(tick(func() { h.tick(w) })) })
	}
}

func (h *host) ended(e protocol.Idle) {
	h.work = nil
	h.story.Rest()
	h.plan.SetWorking(false)
	h.dialogs.Refresh()
	h.lookAround()
	if h.away {
		h.notify(words.Say("finished"))
	}
	if e.Unsent != "" {
		h.input.Offer(e.Unsent)
	}
}

// lookAround finds what may have been changed outside a run: the branch, and the files of verified steps.
func (h *host) lookAround() {
	h.findBranch()
	h.lookForStaleSteps()
}

func (h *host) lookForStaleSteps() {
	c := h.conversation
	if h.work == nil && slices.ContainsFunc(c.Record.Plan().Steps, func(s todo.Step) bool { return s.Verified }) {
		h.Background(func(ctx context.Context) func() {
			command.Refresh(ctx, c)
			return func() {}
		})
	}
}

func (h *host) findBranch() {
	w := h.conversation.Workspace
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
