package chat

import (
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/markdown"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// reply is the model's turn while it streams. Each Markdown part is an entry, so only the last is drawn again.
type reply struct {
	firstEntry      int
	text, reasoning strings.Builder
	thought, open   *widget.Entry
	tail            *markdown.Part
}

func (p *Pane) openReply() *reply {
	if p.reply == nil {
		p.reply = &reply{firstEntry: len(p.List.Entries)}
	}
	return p.reply
}

// EndReply says that further text is another reply.
func (p *Pane) EndReply() { p.reply = nil }

// DropReply removes the reply that is streaming, since its request is being made again.
func (p *Pane) DropReply() {
	if p.reply != nil {
		p.List.Entries = p.List.Entries[:p.reply.firstEntry]
	}
	p.EndReply()
}

// LastReply returns the source of the last reply that had any text.
func (p *Pane) LastReply() string {
	if p.lastReply == nil {
		return ""
	}
	return p.lastReply.String()
}

// AddText adds to the reply.
func (p *Pane) AddText(delta string) {
	r := p.openReply()
	r.text.WriteString(delta)
	switch {
	case r.tail != nil:
		r.tail.Source += delta
		r.open.Redraw()
	case strings.TrimSpace(r.text.String()) == "":
		return
	default:
		p.lastReply = &r.text
		p.addPart(markdown.Part{Source: r.text.String()})
	}
	for head, tail, cut := r.tail.Cut(); cut; head, tail, cut = r.tail.Cut() {
		*r.tail = head
		p.addPart(tail)
	}
}

func (p *Pane) addPart(part markdown.Part) {
	r := p.reply
	r.tail = &part
	r.open = &widget.Entry{Spaced: !part.Joined, Source: r.text.String, Draw: r.tail.Render}
	p.List.Add(r.open)
}

// AddReasoning adds to the model's thinking, which is folded to its latest words.
func (p *Pane) AddReasoning(delta string) {
	r := p.openReply()
	r.reasoning.WriteString(delta)
	if r.thought == nil {
		r.thought = &widget.Entry{Spaced: true, Source: r.reasoning.String, Draw: r.drawThought}
		r.thought.Item = widget.Content(func(width int) []*widget.Entry {
			return widget.Text(text.Plain, text.Prose(r.reasoning.String()))(width)
		})
		p.List.Add(r.thought)
	}
	r.thought.Redraw()
}

func (r *reply) drawThought(width int) []string {
	all, lead := r.reasoning.String(), "∴ "+words.Say("thinking:")+" "
	latest := text.Line(strings.ToValidUTF8(all[max(0, len(all)-4*width):], ""))
	return []string{(theme.Muted + theme.Emphasis).On(text.Fit(lead+text.Tail(latest, width-text.Width(lead)), width))}
}
