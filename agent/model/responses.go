package model

import (
	"cmp"
	"encoding/json"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/agent"
)

// responsesFields asks the server to keep nothing, and to hand over the reasoning for the next request instead.
func (c *Client) responsesFields(req agent.Request, h habits) object {
	fields := object{}
	if req.System != "" {
		fields["instructions"] = valid(req.System)
	}
	if !h.has(noStore) {
		fields["store"] = false
	}
	if !h.has(noInclude) {
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	if c.options.Effort != "" && !h.has(noEffort) {
		reasoning := object{"effort": c.options.Effort}
		if !h.has(noSummary) {
			reasoning["summary"] = "auto"
		}
		fields["reasoning"] = reasoning
	}
	if req.Schema != nil && !h.has(noSchema) {
		fields["text"] = object{"format": object{"type": "json_schema", "name": "answer", "schema": req.Schema, "strict": false}}
	}
	return fields
}

// responsesTool turns strict off, which here is the default and would make every argument required.
func (b *builder) responsesTool(t agent.Tool) object {
	return object{"type": openai.ToolTypeFunction, "name": t.Name, "description": t.Description, "parameters": b.schema(t.Schema), "strict": false}
}

func (b *builder) responsesHistory(req agent.Request) {
	for i := range req.Messages {
		m := &req.Messages[i]
		b.cached(keyOf(m), func() []object { return b.responsesItems(m) })
	}
}

func (b *builder) responsesItems(m *agent.Message) []object {
	text, images := b.visible(m)
	var body any = text
	if len(images) > 0 {
		parts := []object{{"type": "input_text", "text": text}}
		for _, image := range images {
			parts = append(parts, object{"type": "input_image", "image_url": dataURL(image)})
		}
		body = parts
	}
	switch m.Role {
	case agent.RoleUser:
		return []object{{"role": m.Role, "content": body}}
	case agent.RoleTool:
		return []object{{"type": "function_call_output", "call_id": b.callID(m.CallID), "output": body}}
	}
	var items []object
	n := b.native(m.Native)
	for _, raw := range n.Items {
		var item object
		if json.Unmarshal(raw, &item) == nil {
			items = append(items, item)
		}
	}
	if text != "" {
		said := object{"role": m.Role, "content": text}
		if n.Phase != "" {
			said["phase"] = n.Phase
		}
		items = append(items, said)
	}
	for _, call := range m.Calls {
		items = append(items, object{"type": "function_call", "call_id": b.callID(call.ID), "name": call.Name, "arguments": cmp.Or(string(call.Args), "{}")})
	}
	return items
}

// responsesEvent is a streamed event or, from a server that ignores "stream", a whole response.
type responsesEvent struct {
	Type     openai.ResponseStreamEventType
	Delta    string
	Item     outputItem
	Response *response
	Status   string
	Output   []outputItem
	Usage    *usage
	Details  incomplete `json:"incomplete_details"`
	troubles
}

type response struct {
	Status  string
	Output  []outputItem
	Usage   *usage
	Error   json.RawMessage
	Details incomplete `json:"incomplete_details"`
}

type incomplete struct{ Reason string }

type outputItem struct {
	Type, Name, Phase string
	CallID            string `json:"call_id"`
	Arguments         arguments
	Content, Summary  []outputPart
	Encrypted         string `json:"encrypted_content"`
}

type outputPart struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal,omitempty"`
}

func (d *draft) readResponses(raw []byte) *failure {
	var event responsesEvent
	if f := decodeEvent(raw, &event); f != nil {
		return f
	}
	if f := event.failure(raw, event.Type == "" || event.Type == openai.ResponseStreamEventError); f != nil {
		return f
	}
	switch event.Type {
	case openai.ResponseStreamEventOutputTextDelta, openai.ResponseStreamEventRefusalDelta:
		d.streamed = true
		d.write(event.Delta)
	case openai.ResponseStreamEventReasoningSummaryTextDelta, openai.ResponseStreamEventReasoningTextDelta:
		d.streamed = true
		d.think("", event.Delta)
	case openai.ResponseStreamEventReasoningSummaryPartAdded:
		if d.reasoning.Len() > 0 {
			d.think("", "\n\n")
		}
	case openai.ResponseStreamEventOutputItemAdded:
		if event.Item.Type == "function_call" {
			d.responsesCall(event.Item)
		} else if event.Item.Type == "message" && d.answering {
			d.write("\n\n")
		}
	case openai.ResponseStreamEventFunctionArgumentsDelta:
		if n := len(d.calls); n > 0 { // kept only in case the finished item never comes
			d.calls[n-1].write([]byte(event.Delta))
			d.size += len(event.Delta)
		}
	case openai.ResponseStreamEventOutputItemDone:
		d.addItem(event.Item)
	case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete, openai.ResponseStreamEventFailed:
		return d.close(cmp.Or(event.Response, &response{}), event.Type == openai.ResponseStreamEventFailed)
	case "":
		if event.Output != nil {
			return d.close(&response{Status: event.Status, Output: event.Output, Usage: event.Usage, Details: event.Details}, false)
		}
	}
	return nil
}

func (d *draft) responsesCall(item outputItem) *draftCall {
	for _, call := range d.calls {
		if call.id == item.CallID && call.index == nil {
			return call
		}
	}
	call := d.newCall(nil, item.Name)
	call.id = item.CallID
	return call
}

func (d *draft) addItem(item outputItem) {
	streamed := d.streamed
	switch item.Type {
	case "function_call":
		call := d.responsesCall(item)
		// An index marks the call as finished, so that another with the same id is a call of its own.
		call.name, call.index = cmp.Or(item.Name, call.name), new(len(d.calls))
		if len(item.Arguments) > 0 {
			d.size += len(item.Arguments) - len(call.args)
			call.args = item.Arguments
		}
	case "message":
		d.phase, d.streamed = item.Phase, false
		for _, part := range item.Content {
			if !streamed {
				d.write(part.Text + part.Refusal)
			}
		}
	case "reasoning":
		d.streamed = false
		for _, part := range append(item.Summary, item.Content...) {
			if !streamed && !d.answering {
				d.think("", part.Text)
			}
		}
		d.keepReasoning(item)
	}
}

// keepReasoning stores an item without its id, which would name something that the server has not kept.
func (d *draft) keepReasoning(item outputItem) {
	kept := object{"type": item.Type, "summary": append([]outputPart{}, item.Summary...)}
	switch {
	case item.Encrypted != "":
		kept["encrypted_content"] = item.Encrypted
	case len(item.Content) > 0:
		kept["content"] = item.Content
	default:
		return
	}
	d.items = append(d.items, encode(kept))
	d.size += len(d.items[len(d.items)-1])
}

func (d *draft) close(r *response, failed bool) *failure {
	d.count(r.Usage)
	if present(r.Error) {
		return refusal(0, nil, r.Error)
	}
	// The last event lists the whole output, which matters only where it did not come before.
	noText, noCalls, noItems := !d.answering, len(d.calls) == 0, len(d.items) == 0
	for _, item := range r.Output {
		if d.streamed = item.Type == "reasoning" && d.reasoning.Len() > 0; item.Type == "message" && noText ||
			item.Type == "function_call" && noCalls || item.Type == "reasoning" && noItems {
			d.addItem(item)
		}
	}
	d.closed, d.finish = true, cmp.Or(r.Details.Reason, "stop")
	if failed || r.Status == "failed" {
		d.finish = "error"
	} else if d.finish == "max_output_tokens" {
		d.finish = "length"
	}
	return nil
}
