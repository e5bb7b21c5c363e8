package ui

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/conversation"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/view/text"
)

const tickGap = 125 * time.Millisecond

// work is what the screen knows of the job that is going on.
type work struct {
	begun   time.Time
	stopped bool
	retryAt time.Time
	// progress says how far a rewind has got.
	progress string
}

// send starts a run, or steers the one that is going.
func (m *model) send(prompt string) {
	m.chat.list.follow()
	err := m.conversation.Send(prompt)
	if errors.Is(err, conversation.ErrNoModel) {
		m.input.Set(prompt)
		m.chooseModel()
		return
	}
	m.started(err)
}

// started shows a job as going on, unless the request for it failed with err.
func (m *model) started(err error) bool {
	if errors.Is(err, conversation.ErrBusy) {
		m.flashf("Not during a run: press esc to stop it first.")
		return false
	}
	if m.ok(err) && m.work == nil {
		m.work = &work{begun: time.Now()}
		m.tick(m.work)
	}
	return err == nil
}

// tick keeps the spinner and the clocks moving. An idle screen has no timer.
func (m *model) tick(w *work) {
	if m.work == w {
		m.log.tick()
		m.plan.list.invalidate()
		m.after(tickGap, func() { m.tick(w) })
	}
}

func (m *model) ended(e protocol.Idle) {
	m.work = nil
	m.chat.endReply()
	m.log.endAll()
	m.refreshPlan()
	if m.away {
		m.notify("finished")
	}
	if e.Unsent != "" {
		m.input.Set(strings.TrimSpace(e.Unsent + "\n" + m.input.Value()))
	}
}

func (m *model) interrupt() {
	if m.work != nil {
		m.work.stopped = true
		m.conversation.Interrupt()
	}
}

// idle reports whether nothing is running, and says why it matters if something is.
func (m *model) idle() bool {
	if m.work != nil {
		m.flashf("Not during a run: press esc to stop it first.")
	}
	return m.work == nil
}

func (m *model) receive(items batch) {
	for _, item := range items {
		switch item := item.(type) {
		case agent.Event:
			m.show(item)
		case apply:
			item()
		}
	}
}

// show takes an event, live or replayed, to the panes that care.
func (m *model) show(event agent.Event) {
	switch e := event.(type) {
	case protocol.Busy:
		m.started(nil)
	case protocol.Idle:
		m.ended(e)
	case protocol.Approval:
		m.addRequest(newApproval(e, func(answer permit.Answer) { m.conversation.Approve(e.ID, answer) }))
	case protocol.Question:
		m.addRequest(newQuestion(e, func(answer string) { m.conversation.Answer(e.ID, answer) }))
	case protocol.Withdrawn:
		if i := slices.IndexFunc(m.requests, func(r *request) bool { return r.id == e.ID }); i >= 0 {
			m.closeRequest(m.requests[i])
		}
	case agent.UserEvent:
		m.chat.addUser(e)
	case agent.TextEvent:
		m.chat.addText(e.Text)
	case agent.ReasoningEvent:
		m.chat.addReasoning(e.Text)
	case agent.RetryEvent:
		m.chat.voidReply()
		if e.Error == "" {
			break
		}
		m.chat.addNotice(text.Yellow, "Trying again: "+e.Error)
		m.work.retryAt = time.Now().Add(time.Duration(e.Wait * float64(time.Second)))
	case agent.NoticeEvent:
		m.chat.addNotice(text.Yellow, e.Text)
	case protocol.Call:
		m.chat.endReply()
		m.log.add(e)
	case agent.ProgressEvent:
		m.log.progress(e)
	case agent.ResultEvent:
		if c := m.log.finish(e); c != nil {
			m.chat.addResult(c)
		}
	case protocol.Changed:
		if m.work != nil {
			m.countFiles(e.Step)
		}
	case todo.Event:
		if m.work != nil {
			m.refreshPlan()
		}
	case compact.Fill:
		m.status.fill = 100 * e.Tokens / max(e.Window, 1)
	case compact.Event:
		m.chat.addNotice(text.Faint, "Compacted from "+text.Count(e.Before)+" to "+text.Count(e.After)+" tokens. The stored conversation stays whole.")
	case protocol.Done:
		m.chat.addDone(e)
		if m.conversation.Mode() == permit.Plan && e.Reason == protocol.Finished && m.conversation.CanRunPlan() {
			m.chat.addNotice(text.Cyan, "The plan is ready. Press enter to run it, or tab to edit it first.")
		}
	}
}
