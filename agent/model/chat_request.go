package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/agent"
)

// chatWire is OpenAI's Chat Completions, which nearly every server speaks.
type chatWire struct{}

// These are go-openai's types without their MarshalJSON methods, which allow no more fields and leave out an empty content.
type (
	baseMessage openai.ChatCompletionMessage
	baseTool    openai.Tool
)

// chatMessage adds the fields that other servers want back.
type chatMessage struct {
	baseMessage
	// Content is a string or a list of parts, and stands in for MultiContent too.
	Content      any             `json:"content"`
	MultiContent any             `json:",omitempty"`
	Reasoning    string          `json:"reasoning,omitempty"`
	Details      json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls    []chatCall      `json:"tool_calls,omitempty"`
}

type chatCall struct {
	openai.ToolCall
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// cacheMark asks a server to cache the request up to the part that bears it.
var cacheMark = json.RawMessage(`{"type":"ephemeral"}`)

func (chatWire) send(x *exchange) (func() ([]byte, error), error) {
	stream, err := x.openAI().CreateChatCompletionStream(x.ctx, x.payload.head.(openai.ChatCompletionRequest))
	if err != nil {
		return nil, err
	}
	return unwrapped(stream.RecvRaw), nil
}

func (chatWire) compose(b *builder, req agent.Request) payload {
	head := openai.ChatCompletionRequest{Model: b.model, Stop: b.stops}
	more := object{}
	if !b.has(noUsage) {
		head.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	switch {
	case b.has(noLimit):
	case b.has(completionLimit):
		head.MaxCompletionTokens = b.limit
	default:
		head.MaxTokens = b.limit //nolint:staticcheck // most servers know only this name
	}
	if req.Schema != nil && !b.has(noSchema) {
		head.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: req.Schema}}
	}
	if b.has(routed) && !b.has(noCacheHint) && strings.Contains(b.model, "anthropic/") {
		more["cache_control"] = cacheMark
	}
	if b.has(takesCacheKey) && !b.has(noCacheKey) {
		more["prompt_cache_key"] = b.cacheKey(req)
	}
	b.chatEffort(&head, more)
	if b.has(glmFields) && !b.has(noGLMFields) && len(req.Tools) > 0 {
		more["tool_stream"] = true
		if b.effort != noThinking && !b.has(noSwitch) {
			more["thinking"] = object{"type": "enabled", "clear_thinking": false}
		}
	}
	b.addTools(req.Tools, func(t agent.Tool) any {
		return baseTool{Type: openai.ToolTypeFunction,
			Function: &openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: b.schema(t.Schema)}}
	})
	b.open(`"messages":[`)
	b.chatHistory(req)
	b.close("]")
	return payload{head, more, b.pieces}
}

// chatEffort spells the effort as the provider does. Some have a switch for thinking, apart from its level.
func (b *builder) chatEffort(head *openai.ChatCompletionRequest, more object) {
	if b.effort == "" {
		return
	}
	thinks := b.effort != noThinking
	switched := b.has(thinkingFlag|thinkingType) && !b.has(noSwitch)
	switch {
	case switched && b.has(thinkingFlag):
		more["enable_thinking"] = thinks
	case switched && thinks:
		more["thinking"] = object{"type": "enabled"}
	case switched:
		more["thinking"] = object{"type": "disabled"}
	}
	switch {
	case b.has(noEffort), switched && !thinks:
	case b.has(routed):
		more["reasoning"] = object{"effort": b.effort}
	default:
		head.ReasoningEffort = b.effort
	}
}

func (b *builder) chatHistory(req agent.Request) {
	// Alibaba's models on OpenRouter cache only up to a part that is marked.
	marks := b.has(routed) && !b.has(noCacheHint) && strings.HasPrefix(b.model, "qwen/")
	say := func(m *agent.Message, marked bool) {
		key := keyOf(m)
		if marked {
			key.kind += ", marked"
		}
		b.add(b.encoded(key, func() []any { return []any{b.chatMessage(m, marked)} }))
	}
	last := agent.RoleAssistant
	beginTurn := func(role agent.Role) {
		if role == agent.RoleUser && last != agent.RoleAssistant && b.has(strictTurns) {
			say(&agent.Message{Role: agent.RoleAssistant, Text: "Noted."}, false)
		}
		last = role
	}
	if req.System != "" {
		say(&agent.Message{Role: openai.ChatMessageRoleSystem, Text: req.System}, marks)
	}
	// A tool message takes no images, so they follow the round's last result as the user's.
	var images []agent.Image
	for i := range req.Messages {
		m := &req.Messages[i]
		isLast := i+1 == len(req.Messages)
		beginTurn(m.Role)
		if marks && isLast {
			say(m, true)
		} else {
			b.add(b.encodedMessage(req.Messages, i, func(m *agent.Message) []any { return []any{b.chatMessage(m, false)} }))
		}
		if m.Role == agent.RoleTool {
			images = append(images, m.Images...)
		}
		if len(images) > 0 && (isLast || req.Messages[i+1].Role != agent.RoleTool) {
			beginTurn(agent.RoleUser)
			say(&agent.Message{Role: agent.RoleUser, Text: "The images of the results above:", Images: images}, false)
			images = nil
		}
	}
}

func (b *builder) chatMessage(m *agent.Message, marked bool) chatMessage {
	text, images := valid(m.Text), m.Images
	out := chatMessage{baseMessage: baseMessage{Role: string(m.Role)}, Content: text}
	if marked && text != "" {
		out.Content = []object{{"type": "text", "text": text, "cache_control": cacheMark}}
	}
	switch {
	case m.Role == agent.RoleAssistant:
		b.addReasoning(&out, m)
		b.addCalls(&out, m.Calls)
	case m.Role == agent.RoleTool:
		out.ToolCallID = b.callID(m.CallID)
	case len(images) > 0:
		var parts []openai.ChatMessagePart
		if text != "" {
			parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: text})
		}
		for _, image := range images {
			parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: dataURL(image)}})
		}
		out.Content = parts
	}
	return out
}

func (b *builder) addReasoning(out *chatMessage, m *agent.Message) {
	if b.has(alwaysReasoning) && !b.has(noReasoning) {
		out.ReasoningContent = " " // Kimi takes an empty one for a missing one
	}
	n := b.native(m.Native)
	out.Details = n.Details
	switch {
	case m.Reasoning == "":
	case n.Field == "reasoning_content":
		out.ReasoningContent = valid(m.Reasoning)
	case n.Field == "reasoning" && n.Details == nil:
		out.Reasoning = valid(m.Reasoning)
	case n.Field == "thinking":
		parts := []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": valid(m.Reasoning)}}}}
		if m.Text != "" {
			parts = append(parts, object{"type": "text", "text": valid(m.Text)})
		}
		out.Content = parts
	case n.Field == "think" && b.has(inlineThinking):
		out.Content = valid(thinkOpen + m.Reasoning + thinkClose + "\n\n" + m.Text)
	}
}

func (b *builder) addCalls(out *chatMessage, calls []agent.Call) {
	for i, call := range calls {
		function := openai.FunctionCall{Name: b.callName(call.Name), Arguments: cmp.Or(string(call.Args), "{}")}
		one := chatCall{openai.ToolCall{ID: b.callID(call.ID), Type: openai.ToolTypeFunction, Function: function}, b.native(call.Native).Extra}
		if one.Extra == nil && i == 0 && b.has(signedCalls) {
			one.Extra = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		}
		out.ToolCalls = append(out.ToolCalls, one)
	}
}
