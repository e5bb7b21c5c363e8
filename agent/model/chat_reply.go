package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/cairn/cairn/agent"
)

// chatChunk is a streamed chunk or a whole completion. go-openai's own types drop fields that must go back.
type chatChunk struct {
	Choices []struct {
		Delta        *chatDelta `json:"delta"`
		Message      *chatDelta
		FinishReason string `json:"finish_reason"`
		Usage        *usage
		Error        json.RawMessage
	} `json:"choices"`
	Usage *usage
	troubles
}

// troubles are the fields in which servers report an error under a status of 200.
type troubles struct {
	Error           json.RawMessage
	Message, Detail json.RawMessage
	BaseResp        struct {
		StatusCode int    `json:"status_code"`
		StatusMsg  string `json:"status_msg"`
	} `json:"base_resp"`
}

func (t *troubles) failure(event []byte, empty bool) *failure {
	switch {
	case t.BaseResp.StatusCode != 0:
		return &failure{words: t.BaseResp.StatusMsg}
	case present(t.Error), empty && (present(t.Message) || present(t.Detail)):
		return refusal(0, nil, event)
	}
	return nil
}

func present(raw json.RawMessage) bool {
	switch string(raw) {
	case "", "null", `""`, "{}", "false":
		return false
	}
	return true
}

type chatDelta struct {
	Content          content `json:"content"`
	Refusal          string
	Reasoning        string
	ReasoningContent string         `json:"reasoning_content"`
	ReasoningDetails []object       `json:"reasoning_details"`
	ToolCalls        []callFragment `json:"tool_calls"`
}

// content is a string, or a list of parts of which some may be reasoning.
type content struct{ text, thinking string }

func (c *content) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		_ = json.Unmarshal(raw, &c.text) // anything but a string holds no text
		return nil
	}
	var parts []struct {
		Text     string
		Thinking json.RawMessage
	}
	_ = json.Unmarshal(raw, &parts) // likewise
	var text, thinking strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
		var whole string
		var pieces []struct{ Text string }
		if json.Unmarshal(part.Thinking, &whole) != nil {
			_ = json.Unmarshal(part.Thinking, &pieces)
		}
		thinking.WriteString(whole)
		for _, piece := range pieces {
			thinking.WriteString(piece.Text)
		}
	}
	c.text, c.thinking = text.String(), thinking.String()
	return nil
}

func (chatWire) read(d *draft, event []byte) *failure {
	var chunk chatChunk
	if f := decodeEvent(event, &chunk); f != nil {
		return f
	}
	d.count(chunk.Usage)
	if f := chunk.failure(event, len(chunk.Choices) == 0 && chunk.Usage == nil); f != nil || len(chunk.Choices) == 0 {
		return f
	}
	choice := chunk.Choices[0]
	if present(choice.Error) {
		return refusal(0, nil, choice.Error)
	}
	d.count(choice.Usage)
	d.finish = cmp.Or(choice.FinishReason, d.finish)
	delta := choice.Delta
	if delta == nil && d.size == 0 { // after deltas, a whole message only repeats them
		delta = choice.Message
	}
	if delta == nil {
		return nil
	}
	// Some servers send the same reasoning under two names.
	detailed := d.addDetails(delta.ReasoningDetails)
	switch {
	case delta.ReasoningContent != "":
		d.think("reasoning_content", delta.ReasoningContent)
	case delta.Reasoning != "":
		d.think("reasoning", delta.Reasoning)
	case delta.Content.thinking != "":
		d.think("thinking", delta.Content.thinking)
	case d.field == "":
		d.think("", detailed)
	}
	d.write(delta.Content.text + delta.Refusal)
	if delta.Refusal != "" {
		d.cutOff = agent.ByFilter
	}
	for _, fragment := range delta.ToolCalls {
		d.addFragment(fragment)
	}
	return nil
}

// detail is one block of reasoning_details, which streams in pieces and must go back whole.
type detail struct {
	fields object
	// textKey names the field that text is joined from. It is empty for an encrypted block.
	textKey string
	text    strings.Builder
}

// addDetails joins pieces to their blocks, and returns their readable text.
func (d *draft) addDetails(pieces []object) string {
	var readable strings.Builder
	for _, piece := range pieces {
		if !d.continuesDetail(piece) {
			d.details = append(d.details, &detail{fields: object{}})
			d.size += len(encode(piece))
		}
		block := d.details[len(d.details)-1]
		for key, value := range piece {
			if text, ok := value.(string); ok && (key == "text" || key == "summary") {
				block.textKey = key
				block.text.WriteString(text)
				readable.WriteString(text)
				d.size += len(text)
			} else if _, set := block.fields[key]; !set || value != nil && value != "" {
				block.fields[key] = value
			}
		}
	}
	return readable.String()
}

func (d *draft) continuesDetail(piece object) bool {
	if len(d.details) == 0 || piece["data"] != nil {
		return false
	}
	last := d.details[len(d.details)-1].fields
	same := func(key string) bool { return string(encode(last[key])) == string(encode(piece[key])) }
	return same("type") && same("index")
}

func (d *draft) joinedDetails() json.RawMessage {
	if len(d.details) == 0 {
		return nil
	}
	var blocks []object
	for _, block := range d.details {
		if block.textKey != "" {
			block.fields[block.textKey] = block.text.String()
		}
		blocks = append(blocks, block.fields)
	}
	return encode(blocks)
}
