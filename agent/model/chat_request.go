package model

import (
	"cmp"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/agent"
)

func (c *Client) chatFields(req agent.Request, h habits) object {
	fields := object{}
	if !h.has(noUsage) {
		fields["stream_options"] = openai.StreamOptions{IncludeUsage: true}
	}
	switch effort := c.options.Effort; {
	case effort == "" || h.has(noEffort):
	case h.has(routed):
		fields["reasoning"] = object{"effort": effort}
	default:
		fields["reasoning_effort"] = effort
	}
	if h.has(routed) && !h.has(noCacheHint) && strings.Contains(c.model, "anthropic/") {
		fields["cache_control"] = object{"type": "ephemeral"}
	}
	if req.Schema != nil && !h.has(noSchema) {
		fields["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": req.Schema}}
	}
	return fields
}

func (b *builder) chatTool(t agent.Tool) object {
	return object{"type": openai.ToolTypeFunction,
		"function": openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: b.schema(t.Schema)}}
}

func (b *builder) chatHistory(req agent.Request) {
	say := func(role, text string) {
		b.cached(encodingKey{kind: "said by " + role, text: text}, func() []object { return []object{{"role": role, "content": valid(text)}} })
	}
	last := agent.RoleAssistant
	add := func(m *agent.Message) {
		if m.Role == agent.RoleUser && last != agent.RoleAssistant && b.has(strictTurns) {
			say(openai.ChatMessageRoleAssistant, "Noted.")
		}
		b.cached(keyOf(m), func() []object { return []object{b.chatMessage(m)} })
		last = m.Role
	}
	if req.System != "" {
		say(openai.ChatMessageRoleSystem, req.System)
	}
	// A tool message takes no images, so they follow the round's last result as the user's.
	var images []agent.Image
	for i := range req.Messages {
		m := &req.Messages[i]
		add(m)
		if m.Role == agent.RoleTool && !b.has(noImages) {
			images = append(images, m.Images...)
		}
		if len(images) > 0 && (i+1 == len(req.Messages) || req.Messages[i+1].Role != agent.RoleTool) {
			add(&agent.Message{Role: agent.RoleUser, Text: "The images of the results above:", Images: images})
			images = nil
		}
	}
}

func (b *builder) chatMessage(m *agent.Message) object {
	text, images := b.visible(m)
	out := object{"role": m.Role, "content": text}
	switch {
	case m.Role == agent.RoleAssistant:
		b.addReasoning(out, m)
		b.addCalls(out, m.Calls)
	case m.Role == agent.RoleTool:
		out["tool_call_id"] = b.callID(m.CallID)
	case len(images) > 0:
		var parts []openai.ChatMessagePart
		if text != "" {
			parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: text})
		}
		for _, image := range images {
			parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: dataURL(image)}})
		}
		out["content"] = parts
	}
	return out
}

func (b *builder) addReasoning(out object, m *agent.Message) {
	if b.has(alwaysReasoning) && !b.has(noReasoning) && len(m.Calls) > 0 {
		out["reasoning_content"] = " " // Kimi takes an empty one for a missing one
	}
	n := b.native(m.Native)
	if n.Details != nil {
		out["reasoning_details"] = n.Details
	}
	switch {
	case m.Reasoning == "":
	case n.Field == "reasoning_content", n.Field == "reasoning" && n.Details == nil:
		out[n.Field] = valid(m.Reasoning)
	case n.Field == "thinking":
		parts := []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": valid(m.Reasoning)}}}}
		if m.Text != "" {
			parts = append(parts, object{"type": "text", "text": valid(m.Text)})
		}
		out["content"] = parts
	case n.Field == "think" && b.has(inlineThinking):
		out["content"] = valid(thinkOpen + m.Reasoning + thinkClose + "\n\n" + m.Text)
	}
}

func (b *builder) addCalls(out object, calls []agent.Call) {
	var encoded []object
	for i, call := range calls {
		one := object{"id": b.callID(call.ID), "type": openai.ToolTypeFunction,
			"function": object{"name": call.Name, "arguments": cmp.Or(string(call.Args), "{}")}}
		if extra := b.native(call.Native).Extra; extra != nil {
			one["extra_content"] = extra
		} else if i == 0 && b.has(signedCalls) {
			one["extra_content"] = object{"google": object{"thought_signature": "skip_thought_signature_validator"}}
		}
		encoded = append(encoded, one)
	}
	if encoded != nil {
		out["tool_calls"] = encoded
	}
}
