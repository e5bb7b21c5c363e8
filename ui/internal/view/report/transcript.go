package report

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// Transcript returns the whole conversation as a document that is safe to print.
func Transcript(c *record.Record) string {
	var doc strings.Builder
	fmt.Fprintf(&doc, "# Conversation %s\n", c.ID())
	prompts := 0
	c.Replay(func(event agent.Event) {
		switch e := event.(type) {
		case agent.UserEvent:
			if e.Source != "" {
				fmt.Fprintf(&doc, "\ncairn told the model (%s):\n\n%s", e.Source, fenced(e.Text))
			} else {
				prompts++
				fmt.Fprintf(&doc, "\n## Prompt p%d\n\n> %s\n", prompts, strings.ReplaceAll(e.Text, "\n", "\n> "))
			}
		case agent.TextEvent:
			fmt.Fprintf(&doc, "\n%s\n", e.Text)
		case protocol.Call:
			fmt.Fprintf(&doc, "\n**%s**\n\n%s", text.Line(e.Name), fenced(string(e.Args)))
		case agent.ResultEvent:
			fmt.Fprintf(&doc, "\n%s", fenced(e.Output))
		}
	})
	for _, steps := range c.Plans() {
		fmt.Fprintf(&doc, "\n## Plan\n\n%s", fenced(verdicts(steps)))
	}
	return text.Stream(doc.String())
}

// verdicts lists the steps as the model sees them, and then how far each finished one can be trusted.
func verdicts(steps []todo.Step) string {
	const unwrapped = 1 << 20
	lines := []string{todo.Plan{Steps: steps}.String(), ""}
	for _, s := range steps {
		if s.Status == todo.Completed || s.Failing || s.Replaced != "" || s.Earlier != "" {
			lines = append(lines, stepLines(s, "", unwrapped)...)
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// fenced puts s in a code block that it cannot close.
func fenced(s string) string {
	longest, run := 2, 0
	for _, r := range s {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(s, "\n") + "\n" + fence + "\n"
}
