package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	sdk "github.com/coder/acp-go-sdk"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// unwrapped is a width that leaves line breaks to the editor.
const unwrapped = 1 << 20

// feed is what must be remembered to turn events into updates.
type feed struct {
	mu sync.Mutex
	// calls are those that have begun and not ended, by id.
	calls map[string]agent.CallEvent
	// withdraw takes back each request that the editor has open.
	withdraw map[protocol.RequestID]context.CancelFunc
	// round is that of the run's last text.
	round int
	fill  compact.Fill
	cost  float64
	done  protocol.Done
}

func (f *feed) takeDone() (done protocol.Done) {
	f.mu.Lock()
	defer f.mu.Unlock()
	done, f.done = f.done, done
	return done
}

// hear passes an event on to the editor.
func (s *session) hear(event agent.Event) {
	f := &s.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	switch e := event.(type) {
	case agent.TextEvent:
		if f.round != 0 && f.round != e.Round { // the model was sent back, and this is another reply
			e.Text = "\n\n" + e.Text
		}
		f.round = e.Round
		s.update(sdk.UpdateAgentMessageText(e.Text))
	case agent.ReasoningEvent:
		s.update(sdk.UpdateAgentThoughtText(e.Text))
	case agent.RetryEvent:
		if e.Error != "" {
			s.notice(fmt.Sprintf("The reply starts again in %.1fs: %s", e.Wait, e.Error))
		}
	case agent.NoticeEvent:
		s.notice(e.Text)
	case compact.Event:
		s.notice(fmt.Sprintf("Compacted from %s to %s tokens.", text.Count(e.Before), text.Count(e.After)))
	case protocol.Call:
		s.beginCall(e.CallEvent)
	case agent.ProgressEvent:
		s.showProgress(e)
	case agent.ResultEvent:
		s.endCall(e)
	case ledger.Changed:
		s.noteChanged(e.Paths)
	case todo.Event:
		s.sendPlan(e.Steps)
	case protocol.Approval:
		go s.approve(f.open(s.life, e.ID), e, f.calls[e.CallID])
	case protocol.Question:
		go s.ask(f.open(s.life, e.ID), e)
	case protocol.Withdrawn:
		f.forget(e.ID)
	case compact.Fill:
		f.fill = e
		s.sendUsage()
	case protocol.Usage:
		f.cost += e.Cost
		s.sendUsage()
	case protocol.Done:
		f.done, f.round = e, 0
		s.conclude(e)
	}
}

func (f *feed) open(life context.Context, id protocol.RequestID) context.Context {
	if f.withdraw == nil {
		f.withdraw = map[protocol.RequestID]context.CancelFunc{}
	}
	ctx, cancel := context.WithCancel(life)
	f.withdraw[id] = cancel
	return ctx
}

func (f *feed) forget(id protocol.RequestID) {
	if cancel := f.withdraw[id]; cancel != nil {
		cancel()
		delete(f.withdraw, id)
	}
}

func (s *session) sendUsage() {
	usage := &sdk.SessionUsageUpdate{SessionUpdate: "usage_update", Used: int64(s.feed.fill.Tokens), Size: int64(s.feed.fill.Window)}
	if s.feed.cost > 0 {
		usage.Cost = &sdk.Cost{Amount: s.feed.cost, Currency: "USD"}
	}
	s.update(sdk.SessionUpdate{UsageUpdate: usage})
}

// sendPlan puts a verdict in the step's words, since the protocol's three states cannot hold it.
func (s *session) sendPlan(steps []todo.Step) {
	entries := []sdk.PlanEntry{}
	for _, step := range steps {
		entry := sdk.PlanEntry{Content: step.Content, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending}
		switch step.Status {
		case todo.Completed:
			entry.Status = sdk.PlanEntryStatusCompleted
		case todo.InProgress:
			entry.Status = sdk.PlanEntryStatusInProgress
		default:
		}
		if mark, word, _ := report.Look(step); !step.Open() || step.Failing || step.Delegated {
			entry.Content += fmt.Sprintf(" (%s %s)", mark, word)
		}
		entry.Meta = sdk.Meta{"cairn": marshal(step)}
		entries = append(entries, entry)
	}
	s.update(sdk.UpdatePlan(entries...))
}

func (s *session) conclude(done protocol.Done) {
	if !done.Receipt.Empty() {
		s.say(fenced("", plain(report.Receipt(done.Receipt, unwrapped))))
	}
	if done.Why != "" {
		s.say(escaped(words.Message(done.Why)))
	}
}

// say adds a paragraph of cairn's own to the reply.
func (s *session) say(markdown string) {
	s.update(sdk.UpdateAgentMessageText("\n\n" + markdown + "\n\n"))
}

func (s *session) notice(notice string) {
	notice = words.Message(notice)
	if offered := s.offered.Session; offered != nil && offered.Notices != nil {
		s.update(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{SessionUpdate: "notice", Severity: sdk.NoticeSeverityInfo, Title: text.Line(notice)}})
	} else {
		s.say("> " + escaped(text.Line(notice)))
	}
}

func plain(lines []string) string { return ansi.Strip(strings.Join(lines, "\n")) }

// fenced keeps text from being read as Markdown, whatever is in it.
func fenced(language, content string) string {
	longest, run := 2, 0
	for _, r := range content {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimRight(content, "\n") + "\n" + fence
}

func escaped(line string) string {
	return strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "<", `\<`, "~", `\~`).Replace(line)
}

func marshal(value any) json.RawMessage {
	data, _ := json.Marshal(value) // it is plain data
	return data
}
