package ui

import (
	"context"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/app"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/text"
)

const tickGap = 125 * time.Millisecond

// work is the one run, compaction or shell command that is going on.
type work struct {
	cancel  context.CancelFunc
	ended   chan struct{}
	begun   time.Time
	stopped bool
	retryAt time.Time
}

// send starts a run, or steers the one that is going.
func (m *model) send(prompt string) {
	m.chat.list.follow()
	switch {
	case m.work != nil:
		m.app.Steer(prompt)
	case m.app.Model() == "":
		m.input.Set(prompt)
		m.chooseModel()
	default:
		m.start(func(ctx context.Context, emit func(agent.Event)) { m.app.Run(ctx, prompt, emit) })
	}
}

func (m *model) start(job func(context.Context, func(agent.Event))) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &work{cancel: cancel, ended: make(chan struct{}), begun: time.Now()}
	m.work = w
	m.device.Go(func() {
		defer close(w.ended)
		defer cancel()
		job(ctx, m.inbox.emit)
		m.inbox.push(apply(m.ended))
	})
	m.tick(w)
}

// tick keeps the spinner and the clocks moving. An idle screen has no timer.
func (m *model) tick(w *work) {
	if m.work == w {
		m.log.tick()
		m.plan.list.invalidate()
		m.after(tickGap, func() { m.tick(w) })
	}
}

func (m *model) ended() {
	w := m.work
	m.work = nil
	m.chat.endReply()
	m.log.endAll()
	m.refreshPlan()
	if m.away {
		m.notify("finished")
	}
	if late := strings.Join(m.app.TakeSteering(), "\n\n"); late != "" && !w.stopped {
		m.send(late)
	} else if late != "" {
		m.input.Set(strings.TrimSpace(late + "\n" + m.input.Value()))
	}
}

func (m *model) interrupt() {
	if m.work != nil {
		m.work.stopped = true
		m.work.cancel()
	}
}

// abandon stops the work on the way out, and gives it a moment to store its results.
func (m *model) abandon() {
	if m.interrupt(); m.work != nil {
		select {
		case <-m.work.ended:
		case <-time.After(3 * time.Second):
		}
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
		case *request:
			item.arrived, m.requests = time.Now(), append(m.requests, item)
			m.notify("waiting for you")
		case withdrawn:
			m.closeRequest(item.request)
		case apply:
			item()
		}
	}
}

// show takes an event, live or replayed, to the panes that care.
func (m *model) show(event agent.Event) {
	switch e := event.(type) {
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
	case conversation.Call:
		m.chat.endReply()
		m.log.add(e)
	case agent.ProgressEvent:
		m.log.progress(e)
	case agent.ResultEvent:
		if c := m.log.finish(e); c != nil {
			m.chat.addResult(c)
		}
	case conversation.Changed:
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
	case app.Done:
		m.chat.addDone(e)
		if m.app.Mode() == permit.Plan && e.Reason == app.Finished && m.canRunPlan() {
			m.chat.addNotice(text.Cyan, "The plan is ready. Press enter to run it, or tab to edit it first.")
		}
	}
}
