package model

import (
	"cmp"
	"encoding/json"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/agent"
)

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

func (responsesWire) read(d *draft, raw []byte) *failure {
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
		if event.Type == openai.ResponseStreamEventRefusalDelta {
			d.cutOff = agent.ByFilter
		}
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
			if part.Refusal != "" {
				d.cutOff = agent.ByFilter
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
		d.streamed = item.Type == "reasoning" && d.reasoning.Len() > 0
		if item.Type == "message" && noText ||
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
