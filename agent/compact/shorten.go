package compact

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent"
)

const (
	rulesSource = "rules"
	// stubTokens is what an old result or argument may keep.
	stubTokens = 40
	imageNote  = "\n[An image was left out to save room.]"
)

// stub returns an old message without its bulk. What the user and the model said to each other stays.
func stub(m agent.Message) agent.Message {
	text := m.Text
	if m.Role == agent.RoleTool && !m.Failed && estimate(text) > stubTokens {
		text = fmt.Sprintf("[%d bytes of old output left out. Run the call again if you need them.]", len(text))
	} else if m.Role == agent.RoleTool || m.Source != "" {
		text = clip(text, 2*stubTokens)
	}
	if len(m.Images) > 0 {
		text += imageNote
	}
	m.Text, m.Images, m.Reasoning, m.Native, m.Calls = text, nil, "", nil, shortenCalls(m.Calls, stubTokens)
	return m
}

// shorten holds each part of a recent message to about limit tokens.
func shorten(m agent.Message, limit int) agent.Message {
	m.Text, m.Calls = clip(m.Text, limit), shortenCalls(m.Calls, limit)
	if len(m.Images)*imageTokens > limit {
		m.Text, m.Images = m.Text+imageNote, nil
	}
	if reasoningCost(&m) > limit {
		m.Reasoning, m.Native = "", nil
	}
	return m
}

func shortenCalls(calls []agent.Call, limit int) []agent.Call {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].Args = shortenArgs(calls[i].Args, limit)
	}
	return calls
}

// shortenArgs clips long values inside the arguments, which stay a JSON object.
func shortenArgs(args json.RawMessage, limit int) json.RawMessage {
	if estimate(args) <= 2*limit {
		return args
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) != nil || len(fields) > stubTokens {
		return json.RawMessage("{}")
	}
	for name, value := range fields {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		if clipped := clip(text, limit); clipped != text {
			fields[name], _ = json.Marshal(clipped)
		}
	}
	short, _ := json.Marshal(fields)
	return short
}
