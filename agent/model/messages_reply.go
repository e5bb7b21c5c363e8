package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// messagesEvent is a streamed event or, from a server that ignores "stream", a whole message.
type messagesEvent struct {
	Type    string
	Index   int
	Block   json.RawMessage `json:"content_block"`
	Message json.RawMessage
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		stopInfo
	}
	Content []json.RawMessage
	stopInfo
	Usage *messagesUsage
}

type stopInfo struct {
	StopReason  string                       `json:"stop_reason"`
	StopDetails struct{ Explanation string } `json:"stop_details"`
}

// messagesUsage has running totals. Input leaves out what was read from the cache or written to it.
type messagesUsage struct {
	Input      int     `json:"input_tokens"`
	CacheRead  int     `json:"cache_read_input_tokens"`
	CacheWrite int     `json:"cache_creation_input_tokens"`
	Output     int     `json:"output_tokens"`
	Cost       float64 `json:"cost"`
}

// draftBlock is a content block as it arrives.
type draftBlock struct {
	index int
	kind  string
	// start is the block as it was announced, which is all of one that has no deltas.
	start                      json.RawMessage
	thinking, signature, input strings.Builder
	call                       *draftCall
	// textBefore is the length of the reply's text when the block began.
	textBefore int
}

// keptBlock is stored for each block of a reply, in order. The message has the text and the calls, so they only hold a place.
type keptBlock struct {
	Whole json.RawMessage `json:"whole,omitempty"`
	// Phase is what a Responses message is for.
	Phase string `json:"phase,omitempty"`
	// Text is how many bytes of the message's text are the block's.
	Text int  `json:"text,omitempty"`
	Call bool `json:"call,omitempty"`
}

func textLength(blocks []keptBlock) (n int) {
	for _, b := range blocks {
		n += b.Text
	}
	return n
}

func (messagesWire) read(d *draft, raw []byte) *failure {
	var event messagesEvent
	if f := decodeEvent(raw, &event); f != nil {
		return f
	}
	d.countMessages(event.Usage)
	switch event.Type {
	case "message_start":
		var start messagesEvent
		_ = json.Unmarshal(event.Message, &start) // later events may still bring the counts
		d.countMessages(start.Usage)
	case "content_block_start":
		d.startBlock(event.Index, event.Block)
	case "content_block_delta":
		d.continueBlock(&event)
	case "message_delta":
		d.stop(event.Delta.stopInfo)
	case "message":
		for i, whole := range event.Content {
			d.startBlock(i, whole)
		}
		d.stop(event.stopInfo)
		d.closed = true
	case "message_stop":
		d.closed = true
	case "error", "":
		return refusal(0, nil, raw)
	}
	return nil
}

// stop gives a stop reason the name that it has on the other wires.
func (d *draft) stop(info stopInfo) {
	d.explanation = cmp.Or(info.StopDetails.Explanation, d.explanation)
	reason := info.StopReason
	switch reason {
	case "max_tokens":
		reason = "length"
	case "refusal":
		reason = "content_filter"
	}
	d.finish = cmp.Or(reason, d.finish)
}

// countMessages keeps an earlier count where a later event leaves it out.
func (d *draft) countMessages(u *messagesUsage) {
	if u == nil {
		return
	}
	uncached := cmp.Or(max(u.Input, 0), d.usage.Input-d.usage.Cached-d.cacheWrites)
	d.cacheWrites = max(d.cacheWrites, u.CacheWrite)
	d.usage.Cached = max(d.usage.Cached, u.CacheRead)
	d.usage.Input = uncached + d.usage.Cached + d.cacheWrites
	d.usage.Output = max(d.usage.Output, u.Output)
	d.usage.Cost = max(d.usage.Cost, u.Cost)
}

func (d *draft) startBlock(index int, raw json.RawMessage) {
	var start struct {
		Type, ID, Name, Text, Thinking, Signature string
		Input                                     json.RawMessage
	}
	_ = json.Unmarshal(raw, &start) // a field of another type is left empty
	b := &draftBlock{index: index, kind: start.Type, start: raw, textBefore: d.text.Len()}
	d.blocks = append(d.blocks, b)
	d.size += len(raw)
	switch start.Type {
	case "text":
		d.write(start.Text)
	case "thinking":
		b.signature.WriteString(start.Signature)
		d.addThinking(b, start.Thinking)
	case "tool_use":
		b.call = d.newCall(nil, start.Name)
		b.call.id = start.ID
		if present(start.Input) {
			b.call.args = start.Input
		}
	}
}

func (d *draft) continueBlock(event *messagesEvent) {
	delta := event.Delta
	d.write(delta.Text)
	for _, b := range slices.Backward(d.blocks) {
		if b.index != event.Index {
			continue
		}
		d.size += len(delta.Signature) + len(delta.PartialJSON)
		d.addThinking(b, delta.Thinking)
		b.signature.WriteString(delta.Signature)
		if b.call == nil {
			b.input.WriteString(delta.PartialJSON)
		} else if delta.PartialJSON != "" {
			b.addArguments(delta.PartialJSON)
		}
		return
	}
	d.think("", delta.Thinking)
}

// addThinking shows a note between calls as a part of the answer, and folds anything else away as reasoning.
func (d *draft) addThinking(b *draftBlock, text string) {
	if !d.notes {
		d.think("", text)
	} else if text != "" {
		if b.thinking.Len() == 0 && d.text.Len() > 0 {
			d.say("\n\n")
		}
		d.size += len(text)
		d.say(text)
	}
	b.thinking.WriteString(text)
}

// addArguments lets streamed arguments replace any that the block was announced with.
func (b *draftBlock) addArguments(text string) {
	if b.start != nil {
		b.start, b.call.args = nil, nil
	}
	b.call.args = append(b.call.args, text...)
}

// keptBlocks returns nil for a reply that is only text and calls.
func (d *draft) keptBlocks() (kept []keptBlock) {
	needed := false
	for i, b := range d.blocks {
		textAfter := d.text.Len()
		if i+1 < len(d.blocks) {
			textAfter = d.blocks[i+1].textBefore
		}
		switch b.kind {
		case "text":
			kept = append(kept, keptBlock{Text: max(textAfter-b.textBefore, 0)})
		case "tool_use":
			kept = append(kept, keptBlock{Call: true})
		case "":
		default:
			block := keptBlock{Whole: b.whole()}
			if d.notes {
				block.Text = max(textAfter-b.textBefore, 0)
			}
			kept = append(kept, block)
			needed = true
		}
	}
	if !needed {
		return nil
	}
	return kept
}

// whole joins a block of thinking, or one of the server's own tools, to its deltas.
func (b *draftBlock) whole() json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(b.start, &fields) // it has a type, so it is an object
	if b.kind == "thinking" {
		fields["thinking"] = encode(b.thinking.String())
		fields["signature"] = encode(b.signature.String())
	}
	if input := []byte(b.input.String()); json.Valid(input) {
		fields["input"] = input
	}
	return encode(fields)
}
