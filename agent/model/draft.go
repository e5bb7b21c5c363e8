package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/model/internal/markup"
)

// The limits of one reply.
const (
	maxReply = 16 << 20
	maxCalls = 512
)

const thinkOpen, thinkClose = "<think>", "</think>"

// draft is a reply as it arrives, on any wire.
type draft struct {
	events joiner

	text, reasoning strings.Builder
	calls           []*draftCall
	usage           agent.Usage
	// cacheWrites is the part of the input that was written to a cache.
	cacheWrites int
	size        int
	// finish is the reason that the server gave for stopping, and closed says that nothing follows it.
	finish string
	// cutOff is for [agent.Message.CutOff], and explanation what the server says of a refusal.
	cutOff, explanation string
	closed              bool

	// What goes back to the provider: see native.
	field    string
	withheld []string
	details  []*detail
	output   []keptBlock
	blocks   []*draftBlock
	fresh    bool

	// held is text that may turn out to be part of a think tag.
	held     string
	thinking bool
	// answer takes the content once that has begun, and keeps the calls in it out of text.
	answer    markup.Scanner
	answering bool
	// notes says that the text of a thinking block is for the user.
	notes bool
	// streamed is set once the current Responses item has come as deltas.
	streamed bool
}

func newDraft(req agent.Request, h habits) *draft {
	d := &draft{events: joiner{out: req.Emit, round: req.Round}, fresh: h.has(staleReasoning), notes: h.showsNotes()}
	d.answer = markup.Scanner{Tools: req.Tools, Expected: h.has(textTools), Say: d.say, Thought: d.takeBack}
	return d
}

func (d *draft) think(field, text string) {
	if text == "" {
		return
	}
	d.field, d.size = cmp.Or(d.field, field), d.size+len(text)
	d.reasoning.WriteString(text)
	d.answer.Thought = nil // the reasoning has come, so a later </think> is part of the answer
	d.events.addReasoning(text)
}

func (d *draft) say(text string) {
	d.text.WriteString(text)
	d.events.addText(text)
}

// takeBack makes reasoning of the text so far. Some chat templates open the think block themselves.
func (d *draft) takeBack() {
	thought := d.text.String()
	d.text.Reset()
	if thought != "" {
		d.events.emit(agent.RetryEvent{Round: d.events.round})
	}
	d.think("think", thought)
}

// write adds content. A think block counts as reasoning only before the answer has begun,
// so that an answer can speak of the tag.
func (d *draft) write(text string) {
	text, d.held = d.held+text, ""
	for !d.answering && text != "" {
		if d.thinking {
			thought, rest, closed := strings.Cut(text, thinkClose)
			if at := strings.LastIndexByte(thought, '<'); !closed && at >= 0 && strings.HasPrefix(thinkClose, thought[at:]) {
				thought, d.held = thought[:at], thought[at:]
			}
			d.think("think", thought)
			text, d.thinking = rest, !closed
			continue
		}
		text = strings.TrimLeft(text, "\r\n")
		bare := strings.TrimLeftFunc(text, unicode.IsSpace)
		if rest, opens := strings.CutPrefix(bare, thinkOpen); opens {
			text, d.thinking = rest, true
		} else if len(text) < 64 && strings.HasPrefix(thinkOpen, bare) {
			text, d.held = "", text
		} else {
			d.answering = true
		}
	}
	d.size += len(text)
	d.answer.Write(text)
}

// addWrittenCalls adds the calls in the text, except those that the server has parsed as well.
func (d *draft) addWrittenCalls() {
	parsed := d.calls
	for _, call := range d.answer.End(d.finish == "length", maxCalls) {
		same := func(c *draftCall) bool {
			return c.name == call.Name && (call.Fault != "" || sameJSON(c.args, call.Args))
		}
		if !slices.ContainsFunc(parsed, same) {
			d.calls = append(d.calls, &draftCall{name: call.Name, args: call.Args, fault: call.Fault, written: call.Written})
		}
	}
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && string(encode(x)) == string(encode(y))
}

// conclude judges a reply that has ended.
func (d *draft) conclude() *failure {
	if d.thinking {
		d.think("think", d.held)
	} else if strings.TrimSpace(d.held) != "" {
		d.answer.Write(d.held)
	}
	if d.finish == "model_length" { // Mistral's word for a reply that fills the window
		d.finish = "length"
	}
	d.addWrittenCalls()
	if len(d.calls) > maxCalls {
		return tooLarge()
	}
	empty := len(d.calls) == 0 && strings.TrimSpace(d.text.String()) == ""
	switch d.finish {
	case "error", "network_error", "insufficient_system_resource", "abort", "aborted", "cancelled":
		return &failure{kind: dropped, words: "the server broke off the reply: " + d.finish}
	case "model_context_window_exceeded":
		return &failure{words: d.finish}
	case "content_filter", "sensitive":
		d.calls = nil // they were never meant to stand alone
		if strings.TrimSpace(d.text.String()) == "" {
			return &failure{kind: withheld, words: strings.TrimSuffix("the provider's content filter withheld the reply: "+d.explanation, ": ")}
		}
		d.cutOff = agent.ByFilter
		d.events.emit(agent.NoticeEvent{Text: "The provider's content filter cut this reply short."})
		if d.explanation != "" {
			d.events.emit(agent.NoticeEvent{Text: d.explanation})
		}
	case "length":
		if empty {
			return &failure{kind: outOfOutput, words: "the model reached its output limit before it gave an answer"}
		} else if len(d.calls) == 0 {
			d.cutOff = agent.AtOutputLimit
			d.events.emit(agent.NoticeEvent{Text: "This reply was cut off at the model's output limit."})
		}
	}
	if empty && !d.isPaused() {
		return &failure{kind: unanswered, words: "the model stopped without an answer"}
	}
	return nil
}

// isPaused reports whether the server wants the reply back, to go on with it.
func (d *draft) isPaused() bool { return d.finish == "pause_turn" && len(d.calls) == 0 }

// prepend joins the part of the reply that came before a pause to this one.
func (d *draft) prepend(earlier *draft) {
	for _, b := range d.blocks {
		b.textBefore += earlier.text.Len()
	}
	d.blocks = slices.Concat(earlier.blocks, d.blocks)
	text, reasoning := d.text.String(), d.reasoning.String()
	d.text.Reset()
	d.text.WriteString(earlier.text.String() + text)
	d.reasoning.Reset()
	d.reasoning.WriteString(earlier.reasoning.String() + reasoning)
}

func (d *draft) message(origin string, used agent.Usage) agent.Message {
	m := agent.Message{Role: agent.RoleAssistant, Text: d.text.String(), Reasoning: d.reasoning.String(), Usage: used, CutOff: d.cutOff}
	m.Native = native{From: origin, Fresh: d.fresh, Field: d.field, Details: d.joinedDetails(), Output: d.keptOutput(), Withheld: d.withheld, Blocks: d.keptBlocks()}.encoded()
	for i, c := range d.calls {
		call := agent.Call{ID: c.id, Name: cmp.Or(c.name, "unnamed"), Args: c.args, Fault: c.fault}
		if c.extra != nil || c.written != "" {
			call.Native = encode(native{From: origin, Extra: c.extra, Written: c.written})
		}
		blank := strings.TrimSpace(string(c.args)) == ""
		switch {
		case json.Valid(c.args):
		case d.finish == "length" && (!blank || i == len(d.calls)-1):
			call.Args = json.RawMessage("{}")
			call.Fault = markup.CutOff
		case blank:
			call.Args = json.RawMessage("{}")
		}
		m.Calls = append(m.Calls, call)
	}
	return m
}
