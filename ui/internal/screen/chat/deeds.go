package chat

import (
	"strings"
	"time"

	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// How many lines of a call are shown until it is opened.
const outputLines, failureLines, userShellLines, diffLines, reasonLines = 3, 6, 36, 12, 3

// addAside adds a line about something that was done.
func (p *Pane) addAside(draw func(width int) []string) *widget.Entry {
	follows := p.endsWith(p.lastAside)
	p.lastAside = p.add("", draw)
	p.lastAside.Spaced = !follows
	return p.lastAside
}

func (p *Pane) addCall(c *calls.Call) {
	if c.Kind == calls.Edit {
		p.addEdit(c)
		return
	}
	e := p.add("", func(width int) []string { return drawCall(c, width) })
	e.Source, e.Item = c.Source, c
	c.ShowIn(e)
}

func bySubagent(c *calls.Call) bool {
	return c.Maker != nil && (c.Maker.Kind == calls.Subagent || bySubagent(c.Maker))
}

// StartCall shows a call in its place. What a subagent does is left to the tool log, except for its edits in the project.
func (p *Pane) StartCall(c *calls.Call) {
	switch {
	case bySubagent(c) || c.InCopy:
	case c.Kind == calls.Plan:
		p.EndReply()
	case c.Kind == calls.Read || c.Kind == calls.Search || c.Again:
		p.fold(c)
	default:
		p.addCall(c)
	}
}

// FinishCall shows a call that has only now turned out to be news.
func (p *Pane) FinishCall(c *calls.Call) {
	// The sidebar shows which step is in progress, and a check speaks for its step.
	changesPlan := c.Kind == calls.Plan && c.Made == 0 && (c.Failed() || c.About.Status != "in_progress")
	if !c.InCopy && (changesPlan || bySubagent(c) && c.Patch() != "") {
		p.addCall(c)
	}
}

func drawCall(c *calls.Call, width int) []string {
	if c.Kind == calls.Question {
		return drawQuestion(c, width)
	}
	aside := ""
	if c.Took() >= time.Second {
		aside = theme.Muted.On(text.Duration(c.Took()))
	}
	lines := []string{text.Spread(headline(c), aside, width)}
	body := detail(c, width-2)
	if len(c.Changed) > 0 && c.Patch() == "" {
		changed := words.Say("changed %s", text.Line(widget.Head(words.List(c.Changed[:min(len(c.Changed), width)]))))
		body = append(body, text.Fit(theme.Warning.On("✎ ")+changed, width-2))
	}
	return append(lines, text.Hang("  ", "  ", body)...)
}

// drawQuestion keeps to one line while the question is being asked, since it then stands in full below.
func drawQuestion(c *calls.Call, width int) []string {
	lead := theme.Note.On("? ")
	if c.Result == nil {
		return []string{text.Fit(lead+theme.Strong.On(c.Subject()), width)}
	}
	question := widget.Excerpt(theme.Strong.Wrap(width-2, c.Subject()), reasonLines)
	answer := widget.Excerpt(text.Plain.Wrap(width-4, text.Line(words.Message(widget.Head(c.Output())))), reasonLines)
	return append(text.Hang(lead, "  ", question), text.Hang(theme.Accent.On("  ❯ "), "    ", answer)...)
}

func headline(c *calls.Call) string {
	passed := theme.Success.On("✓")
	switch c.Kind {
	case calls.Edit:
		return c.Mark(theme.Warning.On("✎")) + " " + theme.Strong.On(c.Subject())
	case calls.Command:
		return c.Mark(theme.Accent.On("$")) + " " + theme.Strong.On(c.Subject())
	case calls.UserShell:
		return c.Mark(theme.Note.On("!")) + " " + theme.Strong.On(c.Subject())
	case calls.Check:
		return c.Mark(passed) + " " + theme.Strong.On(checkName(c)) + " " + theme.Muted.On(c.Subject())
	case calls.JobEnd:
		return c.Mark(passed) + " " + theme.Strong.On(words.Say("Job %d ended with exit code %v", c.About.ID, c.Result.Metadata["exit"])) + " " + theme.Muted.On(c.Subject())
	case calls.Plan:
		return c.Mark(theme.Accent.On("≡")) + " " + planChange(c)
	case calls.Subagent:
		return c.Mark(theme.Accent.On("»")) + " " + theme.Strong.On(words.Say("Subagent")) + " " + c.Subject()
	}
	return c.Mark(theme.Accent.On("◦")) + " " + theme.Strong.On(c.Tool()) + " " + c.Subject()
}

func checkName(c *calls.Call) string {
	name := words.Say("Your check")
	if c.CheckOf != 0 {
		name = words.Say("Check of #%d", c.CheckOf)
	}
	if c.Failed() && !c.Refused() {
		return words.Say("%s failed", name)
	}
	return name
}

func planChange(c *calls.Call) string {
	switch {
	case c.Failed():
		return words.Say("The plan was not changed")
	case c.About.ID == 0:
		return words.Say("Plan: %s", c.Subject())
	case c.About.Status == "blocked":
		return words.Say("#%d is blocked", c.About.ID) + " " + theme.Muted.On(text.Line(widget.Head(c.About.Note)))
	case c.About.Status == "completed":
		return words.Say("#%d is done, with no check", c.About.ID)
	}
	return words.Say("#%d is open again", c.About.ID)
}

// detail is what goes under the headline.
func detail(c *calls.Call, width int) []string {
	runs := c.About.Command != ""
	switch {
	case c.Waiting:
		return nil
	case c.Refused():
		return reason(c, theme.Warning, width)
	case c.Kind == calls.UserShell:
		return tail(c, userShellLines, text.Plain, width)
	case runs && c.Failed():
		return tail(c, failureLines, text.Plain, width)
	case c.Kind == calls.Check && c.Result != nil:
		return tail(c, 1, theme.Muted, width)
	case runs:
		return tail(c, outputLines, theme.Muted, width)
	case c.Failed():
		return reason(c, theme.Failure, width)
	case c.Patch() != "":
		return drawPatch(diff.Parse(c.Patch()), width, diffLines)
	case c.Kind == calls.Subagent && c.Result == nil && c.Latest != nil:
		return []string{theme.Muted.On(text.Fit(c.Latest.Tool()+" "+c.Latest.Subject(), width))}
	case c.Kind == calls.Subagent || c.Kind == calls.Other:
		first, _, _ := strings.Cut(strings.TrimSpace(widget.Head(c.Output())), "\n")
		if first != "" {
			return []string{theme.Muted.On(text.Fit(text.Line(words.Message(first)), width))}
		}
	}
	return nil
}

func reason(c *calls.Call, style text.Style, width int) []string {
	why := words.Message(strings.TrimPrefix(strings.TrimSpace(widget.Head(c.Output())), "Error: "))
	return widget.Excerpt(style.Wrap(width, text.Line(why)), reasonLines-1)
}

// tail shows the end of a command's output.
func tail(c *calls.Call, most int, style text.Style, width int) []string {
	lines, before := c.Tail(most)
	if before == 1 && most > 1 { // it takes no more room than saying so
		lines, before = c.Tail(most + 1)
	}
	if len(lines) == 1 && lines[0] == noOutput {
		return nil
	}
	for i, line := range lines {
		if i == len(lines)-1 {
			line = words.Message(line) // it may be cairn's own remark
		}
		lines[i] = text.Fit(theme.Border.On("│ ")+style.On(line), width)
	}
	if before > 0 && most > 1 {
		lines = append([]string{theme.Muted.On(text.Fit("│ ⋯ "+words.Count(before, "%d more line", "%d more lines"), width))}, lines...)
	}
	return lines
}

// noOutput is how a silent command is reported to the model.
const noOutput = "(no output)"

func drawPatch(files []*diff.File, width, most int) []string {
	lines, left := diff.Excerpt(files, width, most)
	if left > 0 {
		lines = append(lines, theme.Muted.On(text.Fit("⋯ "+words.Count(left, "%d more line", "%d more lines"), width)))
	}
	return lines
}
