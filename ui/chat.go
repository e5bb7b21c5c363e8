package ui

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/view/markdown"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// Past these the chat shows a start, and enter shows the rest.
const promptLines, excerptLines, excerptBytes = 12, 8, 4000

// chatPane is the conversation: prompts, replies, changes and notices.
type chatPane struct {
	list      list
	prompts   int
	reply     *reply
	lastReply *strings.Builder
}

// reply is the model's turn while it streams. Each Markdown part is an entry, so only the last is drawn again.
type reply struct {
	firstEntry      int
	text, reasoning strings.Builder
	thought, open   *entry
	tail            *markdown.Part
}

func (c *chatPane) openReply() *reply {
	if c.reply == nil {
		c.reply = &reply{firstEntry: len(c.list.entries)}
	}
	return c.reply
}

func (c *chatPane) endReply() { c.reply = nil }

func (c *chatPane) voidReply() {
	if c.reply != nil {
		c.list.entries = c.list.entries[:c.reply.firstEntry]
	}
	c.endReply()
}

func (c *chatPane) addText(delta string) {
	r := c.openReply()
	if r.text.WriteString(delta); r.tail == nil {
		if strings.TrimSpace(r.text.String()) == "" {
			return
		}
		c.lastReply = &r.text
		c.addPart(markdown.Part{Source: r.text.String()})
	} else {
		r.tail.Source += delta
		r.open.invalidate()
	}
	for head, tail, cut := r.tail.Cut(); cut; head, tail, cut = r.tail.Cut() {
		*r.tail = head
		c.addPart(tail)
	}
}

func (c *chatPane) addPart(part markdown.Part) {
	r := c.reply
	r.tail = &part
	r.open = &entry{spaced: !part.Joined, source: r.text.String, draw: r.tail.Render}
	c.list.add(r.open)
}

func (c *chatPane) addReasoning(delta string) {
	r := c.openReply()
	if r.reasoning.WriteString(delta); r.thought == nil {
		r.thought = &entry{spaced: true, source: r.reasoning.String, draw: func(width int) []string {
			all := r.reasoning.String()
			latest := text.Line(strings.ToValidUTF8(all[max(0, len(all)-4*width):], ""))
			return []string{(text.Faint + text.Italic).On("∴ thinking: " + text.Tail(latest, width-12))}
		}}
		c.list.add(r.thought)
	}
	r.thought.invalidate()
}

// add ends the reply, since what follows must not be voided with it.
func (c *chatPane) add(source string, draw func(width int) []string) *entry {
	c.endReply()
	e := &entry{spaced: true, source: func() string { return source }, draw: draw}
	c.list.add(e)
	return e
}

func (c *chatPane) addUser(e agent.UserEvent) {
	if e.Source == protocol.UserShell { // its call shows it
		return
	}
	if e.Source != "" {
		first, _, _ := strings.Cut(head(e.Text), "\n")
		c.add(e.Text, func(width int) []string {
			return []string{text.Faint.On(text.Fit("↳ "+text.Line(e.Source+": "+first), width))}
		})
		return
	}
	c.prompts++
	label := fmt.Sprintf("p%d", c.prompts)
	c.add(e.Text, func(width int) []string {
		lines := excerpt(text.Bold.Wrap(width-len(label)-3, strings.TrimSpace(text.Prose(head(e.Text)))), promptLines)
		lines[0] = text.Spread(lines[0], text.Faint.On(label), width-2)
		return text.Hang(text.Cyan.On("❯ "), "  ", lines)
	})
}

func (c *chatPane) addNotice(style text.Style, notice string) {
	c.add(notice, func(width int) []string {
		return text.Hang(style.On("• "), "  ", style.Wrap(width-2, text.Squeeze(text.Prose(notice))))
	})
}

// addResult shows what the user wants to see without looking for it: a change, or their own command's output.
func (c *chatPane) addResult(call *call) {
	diff, _ := call.result.Metadata["diff"].(string)
	switch {
	case diff != "" && !call.result.Failed:
		c.add(diff, func(width int) []string {
			lines := excerpt(changedLines(head(hunks(diff)), width-2), excerptLines)
			return append([]string{text.Fit(text.Yellow.On("✎ ")+text.Line(call.result.Title), width)}, text.Hang("  ", "  ", lines)...)
		}).whole = call.drawWhole
	case call.Name == protocol.UserShell:
		c.add(call.result.Output, func(width int) []string {
			lines := excerpt(text.Plain.Wrap(width-2, text.Output(strings.TrimRight(call.result.Output, "\n"))), 3*promptLines)
			return append([]string{text.Fit(text.Magenta.On("! ")+text.Bold.On(call.subject()), width)}, text.Hang("  ", "  ", lines)...)
		})
	}
}

func (c *chatPane) addDone(done protocol.Done) {
	c.endReply()
	if receipt := done.Receipt; !receipt.Empty() {
		c.add(strings.Join(report.Receipt(receipt, 1000), "\n"), func(width int) []string { return report.Receipt(receipt, width) })
	}
	switch done.Reason {
	case protocol.Failed:
		c.addNotice(text.Red, done.Error)
	case protocol.Interrupted:
		c.addNotice(text.Faint, "Stopped. Send a message to carry on.")
	case protocol.Finished:
	default:
		c.addNotice(text.Yellow, done.Why)
	}
}

// hunks drops a diff's header, whose file is named elsewhere.
func hunks(diff string) string { return diff[strings.Index(diff, "\n@@")+1:] }

func changedLines(hunks string, width int) (lines []string) {
	for line := range strings.Lines(text.Prose(hunks)) {
		if style, changed := map[byte]text.Style{'+': text.Green, '-': text.Red}[line[0]]; changed {
			lines = append(lines, style.On(text.Fit(strings.TrimSuffix(line, "\n"), width)))
		}
	}
	return lines
}

func head(s string) string {
	if len(s) <= excerptBytes {
		return s
	}
	return strings.ToValidUTF8(s[:excerptBytes], "") + "…"
}

func excerpt(lines []string, most int) []string {
	if len(lines) <= most+1 {
		return lines
	}
	return append(lines[:most], text.Faint.On("…"))
}

func (m *model) chatView(width, height int) []string {
	if len(m.chat.list.entries) > 0 {
		return m.chat.list.view(width, height, m.focus == focusChat)
	}
	lines := []string{"", text.Cyan.On("   ▄▄"), text.Cyan.On("  ▟██▙") + "    " + text.Bold.On("cairn"),
		text.Cyan.On(" ▟████▙") + "   " + text.Faint.On(text.Line(m.conversation.Config().ShortProject())), ""}
	lines = append(lines, text.Plain.Wrap(width-3, "Say what you want done. cairn plans it, asks before it acts, proves each step, and can rewind to any of them.")...)
	lines = append(append(lines, ""), text.Faint.Wrap(width-3, "/ commands   @ files   ! shell   ? help")...)
	for i, line := range lines {
		lines[i] = text.Fit(" "+line, width)
	}
	return lines
}
