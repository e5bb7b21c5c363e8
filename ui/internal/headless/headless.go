// Package headless runs one prompt without a screen: the answer or the events on stdout, progress on stderr.
package headless

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/runner"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// unwrapped is a width that leaves line breaks to the terminal.
const unwrapped = 1 << 20

// Printer says where a run's output goes, and in what form.
type Printer struct {
	Stdout, Stderr io.Writer
	JSON           bool
	Version        string

	reply strings.Builder
	names map[string]string
	steps map[int]string
	err   error
}

type start struct {
	Version      string `json:"version"`
	Conversation string `json:"conversation"`
	Model        string `json:"model"`
}

func (start) Type() string { return "start" }

// Run works on prompt and returns how it ended. The error is from writing to stdout, which stops the run.
func (p *Printer) Run(ctx context.Context, a *conversation.Conversation, prompt string) (done protocol.Done, err error) {
	p.names, p.steps = map[string]string{}, map[int]string{}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	emit := func(event agent.Event) {
		switch e := event.(type) {
		case protocol.Busy, protocol.Idle:
			return
		case protocol.Done:
			done = e
		}
		p.progress(event)
		if p.JSON {
			p.print(eventLine(event))
		}
		if p.err != nil {
			stop()
		}
	}
	emit(start{p.Version, a.Record.ID(), a.Config().Model})
	a.User.Listen(emit)
	if err := a.Send(runner.Prompt{Text: prompt}); err != nil {
		return done, err
	}
	defer context.AfterFunc(ctx, a.Interrupt)()
	a.Wait()
	switch {
	case p.JSON:
	case done.Output != nil:
		p.print(encode(done.Output))
	case done.Text != "" && done.Reason != protocol.Failed:
		p.print(strings.TrimRight(text.Stream(done.Text), "\n") + "\n")
	}
	return done, p.err
}

func (p *Printer) print(s string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.Stdout, s)
	}
}

func encode(value any) string {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return encode(map[string]string{"error": err.Error()})
	}
	return text.JSON(line.String())
}

func eventLine(event agent.Event) string {
	return fmt.Sprintf(`{"type":%q,%s`, event.Type(), encode(event)[1:])
}

func (p *Printer) sayf(format string, args ...any) {
	fmt.Fprintln(p.Stderr, text.Squeeze(text.Stream(fmt.Sprintf(format, args...))))
}

func (p *Printer) progress(event agent.Event) {
	switch e := event.(type) {
	case agent.TextEvent:
		p.reply.WriteString(e.Text) // held back, since a retry voids it and the last reply is the answer
	case agent.RetryEvent:
		p.reply.Reset()
		if e.Error != "" {
			p.sayf("Trying again in %.1fs: %s", e.Wait, e.Error)
		}
	case agent.UserEvent:
		p.reply.Reset()
	case protocol.Call:
		if said := strings.TrimSpace(p.reply.String()); said != "" && e.Parent == "" {
			p.sayf("%s", said)
		}
		p.reply.Reset()
		p.names[e.ID] = e.Name
	case agent.ResultEvent:
		p.result(e)
	case todo.Event:
		for _, step := range e.Steps {
			mark, word, _ := report.Look(step)
			if line := fmt.Sprintf("%-2s %d. %s (%s)", mark, step.ID, text.Line(step.Content), word); line != p.steps[step.ID] {
				p.steps[step.ID] = line
				p.sayf("%s", line)
			}
		}
	case agent.NoticeEvent:
		p.sayf("%s", e.Text)
	case compact.Event:
		p.sayf("Compacted from %s to %s tokens.", text.Count(e.Before), text.Count(e.After))
	case permit.Refusal:
		p.sayf("Refused %s, since nobody can be asked: %s", e.Tool, e.Why)
		if e.Flag != "" {
			p.sayf("  To allow it, add: %s", e.Flag)
		}
	case protocol.Done:
		p.sayf("%s", strings.Join(report.Receipt(e.Receipt, unwrapped), "\n"))
		if e.Error != "" {
			p.sayf("cairn: %s", e.Error)
		} else if e.Why != "" {
			p.sayf("%s", e.Why)
		}
	}
}

func (p *Printer) result(e agent.ResultEvent) {
	line := strings.TrimSuffix(p.names[e.ID]+" "+text.Line(e.Title), " "+p.names[e.ID])
	delete(p.names, e.ID)
	if reason, _, _ := strings.Cut(e.Output, "\n"); e.Failed && strings.HasPrefix(reason, "Error:") {
		line += ": " + text.Fit(text.Line(reason), 200)
	} else if e.Failed {
		line += ": failed"
	}
	p.sayf("   · %s", line)
}
