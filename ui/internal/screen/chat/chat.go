// Package chat is the pane that tells the conversation's story: prompts, replies, what was done, and how it ended.
package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// promptLines is how much of a prompt is shown until it is opened.
const promptLines = 12

// Pane is the chat. The zero value is empty. An entry's Item is its call, or the [widget.Content]
// that it is a summary of, or nil.
type Pane struct {
	List widget.List

	prompts   int
	reply     *reply
	lastReply *strings.Builder
	folded    *folded
	edits     *edits
	// lastAside is the last entry that tells in one line of something done. Those that follow each other have no space between them.
	lastAside *widget.Entry
	receipts  receipts
}

// add ends the reply, since what follows must not be dropped with it.
func (p *Pane) add(source string, draw func(width int) []string) *widget.Entry {
	p.EndReply()
	e := &widget.Entry{Spaced: true, Source: func() string { return source }, Draw: draw}
	p.List.Add(e)
	return e
}

func (p *Pane) endsWith(e *widget.Entry) bool {
	n := len(p.List.Entries)
	return n > 0 && p.List.Entries[n-1] == e
}

// AddUser shows a prompt, or says what cairn has told the model.
func (p *Pane) AddUser(e agent.UserEvent) {
	if e.Source == "reminder" && strings.HasSuffix(e.Text, todo.NoPlanReminder) {
		return // it is routine in a small job, and says only to go on
	}
	switch e.Source {
	case "":
		p.prompts++
		label := fmt.Sprintf("p%d", p.prompts)
		p.add(e.Text, func(width int) []string { return drawPrompt(e.Text, label, width) })
	case protocol.UserShell, "attachment": // their calls show them
	default:
		entry := p.addAside(func(width int) []string { return []string{theme.Muted.On(text.Fit("↳ "+told(e), width))} })
		entry.Source = func() string { return e.Text }
		entry.Item = widget.Text(text.Plain, text.Prose(e.Text))
	}
}

func drawPrompt(prompt, label string, width int) []string {
	style, room := theme.Prompt+theme.Strong, width-len(label)-3
	lines := widget.Excerpt(style.Wrap(room, strings.TrimSpace(text.Prose(widget.Head(prompt)))), promptLines)
	lead := "❯ "
	for i, line := range lines {
		gap := theme.Prompt.On(strings.Repeat(" ", max(0, width-2-text.Width(line)-len(label))))
		lines[i] = text.Fit((theme.Prompt+theme.Accent).On(lead)+line+gap+(theme.Prompt+theme.Muted).On(label), width)
		lead, label = "  ", ""
	}
	return lines
}

// told puts a message from cairn to the model in words for people.
func told(e agent.UserEvent) string {
	switch e.Source {
	case "reminder":
		return words.Say("Reminded the model of its task")
	case "mode":
		return words.Say("Told the model which mode is on")
	case "rules":
		return words.Say("Gave the model the rules for these files")
	case "repeats":
		return words.Say("Told the model that it is repeating itself")
	case "check":
		return words.Say("Sent the model back, since the check fails")
	case "schema":
		return words.Say("Sent the model back, since its answer does not fit the schema")
	case "hook":
		return words.Say("Passed on what a hook said")
	case "review":
		return words.Say("Told the model what you changed in the review")
	case "away":
		return words.Say("Told the model what has changed since its answer")
	case "diagnostics":
		return words.Say("Told the model what the language server found")
	case "proof":
		return words.Say("Told the model that its check proves too little")
	case "task":
		return words.Say("Told the model how the subagents did")
	case protocol.JobNews:
		return words.Say("Told the model that a job has ended")
	case "plan":
		if strings.HasPrefix(e.Text, "The user ") {
			return words.Say("Told the model of your edits to the plan")
		}
		return words.Say("Sent the model back to the plan")
	}
	first, _, _ := strings.Cut(widget.Head(e.Text), "\n")
	return words.Say("Told the model: %s", text.Line(first))
}

// AddNotice shows a remark of cairn's own.
func (p *Pane) AddNotice(style text.Style, notice string) {
	p.add(notice, func(width int) []string {
		return text.Hang(style.On("• "), "  ", style.Wrap(width-2, text.Squeeze(text.Prose(notice))))
	})
}

// AddDone shows how a run ended. The receipt is brief, so that the answer stays in view.
func (p *Pane) AddDone(done protocol.Done) {
	p.EndReply()
	r := done.Receipt
	begun := slices.ContainsFunc(r.Steps, func(s todo.Step) bool { return !s.Open() || s.Failing })
	if begun || len(r.Files) > 0 || r.Check != "" {
		p.addReceipt(r)
	}
	switch done.Reason {
	case protocol.Failed:
		p.AddNotice(theme.Failure, words.Message(done.Error))
	case protocol.Interrupted:
		p.AddNotice(theme.Muted, words.Say("Stopped. Ask a question, or tell it to go on."))
	case protocol.Finished:
	default:
		p.AddNotice(theme.Warning, words.Message(done.Why))
	}
}
