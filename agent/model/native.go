package model

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/cairn/cairn/agent"
)

// native is what a provider wants back of its own message or call. It is stored with the conversation.
type native struct {
	From string `json:"from"`
	// Fresh marks a reply that came after the provider had refused the reasoning before it.
	Fresh bool `json:"fresh,omitempty"`
	// Field is the name that the reasoning came under, "think" if it came inside the text,
	// or "thinking" if as a part of the content.
	Field   string          `json:"field,omitempty"`
	Details json.RawMessage `json:"details,omitempty"`
	// Output has the items of a Responses reply, in order. Older conversations have Items and Phase in its place.
	Output []keptBlock       `json:"output,omitempty"`
	Items  []json.RawMessage `json:"items,omitempty"`
	Phase  string            `json:"phase,omitempty"`
	// Withheld has the marks of what was left out for this reply, and stays out from then on.
	Withheld []string        `json:"withheld,omitempty"`
	Blocks   []keptBlock     `json:"blocks,omitempty"`
	Extra    json.RawMessage `json:"extra,omitempty"`
	// Written is the text of a call that could not be read.
	Written string `json:"written,omitempty"`
}

// encoded returns nil if there is nothing to keep.
func (n native) encoded() json.RawMessage {
	raw := encode(n)
	if bytes.Equal(raw, encode(native{From: n.From})) {
		return nil
	}
	return raw
}

// native decodes raw, unless it came from another provider or this one refuses it.
func (b *builder) native(raw json.RawMessage) native {
	var n native
	if b.has(noReasoning) || json.Unmarshal(raw, &n) != nil || n.From != b.origin {
		return native{}
	}
	return n
}

// findFresh returns where the reasoning begins that the provider has not refused.
func (b *builder) findFresh(history []agent.Message) int {
	if b.has(staleReasoning) {
		return len(history)
	}
	mark := bytes.TrimSuffix(encode(native{From: b.origin, Fresh: true}), []byte("}"))
	for i := len(history) - 1; i >= 0; i-- {
		if bytes.HasPrefix(history[i].Native, mark) {
			return i
		}
	}
	return 0
}

func withoutReasoning(m agent.Message) *agent.Message {
	m.Reasoning, m.Native = "", nil
	m.Calls = slices.Clone(m.Calls)
	for i := range m.Calls {
		m.Calls[i].Native = nil
	}
	return &m
}

// canonical decodes stored JSON, whose escapes storage may have changed, so that it encodes to the same bytes after a resume.
func canonical(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it was decoded once already
	return value
}
