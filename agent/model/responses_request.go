package model

import (
	"cmp"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/agent"
)

// responsesWire is OpenAI's Responses API.
type responsesWire struct{}

func (responsesWire) send(x *exchange) (func() ([]byte, error), error) {
	stream, err := x.openAI().CreateResponseStream(x.ctx, x.payload.head.(openai.CreateResponseRequest))
	if err != nil {
		return nil, err
	}
	return unwrapped(stream.RecvRaw), nil
}

// compose asks the server to keep nothing, and to hand over the reasoning for the next request instead.
func (responsesWire) compose(b *builder, req agent.Request) payload {
	head := openai.CreateResponseRequest{Model: b.model, Instructions: valid(req.System), PromptCacheKey: b.cacheKey(req)}
	if !b.has(noLimit) {
		head.MaxOutputTokens = b.limit
	}
	if !b.has(noStore) {
		head.Store = new(false)
	}
	if !b.has(noInclude) {
		head.Include = []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent}
	}
	if b.effort != "" && !b.has(noEffort) {
		head.Reasoning = &openai.ResponseReasoning{Effort: b.effort}
	}
	if (head.Reasoning != nil || b.has(reasons)) && !b.has(noSummary) {
		head.Reasoning = cmp.Or(head.Reasoning, &openai.ResponseReasoning{})
		head.Reasoning.Summary = "auto"
	}
	var more object
	if req.Schema != nil && !b.has(noSchema) { // go-openai's type cannot say that strict is off
		more = object{"text": object{"format": object{"type": "json_schema", "name": "answer", "schema": req.Schema, "strict": false}}}
	}
	b.addTools(req.Tools, func(t agent.Tool) any {
		tool := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: b.schema(t.Schema)})
		tool.Parameters["strict"] = false // it is on by default here, and would make every argument required
		return tool
	})
	b.open(`"input":[`)
	for i := range req.Messages {
		b.add(b.encodedMessage(req.Messages, i, b.responsesItems))
	}
	b.close("]")
	return payload{head, more, b.pieces}
}

func (b *builder) responsesItems(m *agent.Message) []any {
	text, images := valid(m.Text), m.Images
	var content any = text
	if len(images) > 0 {
		parts := []any{openai.ResponseInputText{Type: "input_text", Text: text}}
		for _, image := range images {
			parts = append(parts, openai.ResponseInputImage{Type: "input_image", ImageURL: dataURL(image)})
		}
		content = parts
	}
	switch m.Role {
	case agent.RoleUser:
		return []any{openai.ResponseInputMessage{Role: openai.ChatMessageRoleUser, Content: content}}
	case agent.RoleTool:
		return []any{openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: b.callID(m.CallID), Output: content}}
	}
	return b.replyItems(m)
}

// replyItems gives a reply's items back in the order that they came in.
func (b *builder) replyItems(m *agent.Message) (items []any) {
	n, text, calls := b.native(m.Native), m.Text, m.Calls
	addText := func(length int, phase string) {
		if part := strings.TrimPrefix(text[:length], "\n\n"); part != "" {
			items = append(items, openai.ResponseInputMessage{Role: openai.ChatMessageRoleAssistant, Content: valid(part), Phase: phase})
		}
		text = text[length:]
	}
	addCall := func() {
		items = append(items, openai.ResponseOutputItem{Type: "function_call", CallID: b.callID(calls[0].ID), Name: b.callName(calls[0].Name),
			Arguments: cmp.Or(string(calls[0].Args), "{}")})
		calls = calls[1:]
	}
	for _, item := range n.Items {
		items = append(items, canonical(item))
	}
	partsFit := textLength(n.Output) == len(text) // else it has been shortened since
	for _, k := range n.Output {
		switch {
		case k.Whole != nil:
			items = append(items, canonical(k.Whole))
		case k.Call && len(calls) > 0:
			if textLength(n.Output) == 0 {
				addText(len(text), "")
			}
			addCall()
		case k.Text > 0 && partsFit:
			addText(min(k.Text, len(text)), k.Phase)
		case k.Text > 0:
			addText(len(text), k.Phase)
		}
	}
	addText(len(text), n.Phase)
	for len(calls) > 0 {
		addCall()
	}
	return items
}
