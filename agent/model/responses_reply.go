package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/agent"
)

// responsesEvent is a streamed event or, from a server that ignores "stream", a whole response.
type responsesEvent struct {
	Type      openai.ResponseStreamEventType
	Delta     string
	ItemID    string `json:"item_id"`
	Arguments arguments
	Item      outputItem
	Response  *response
	Status    string
	Output    []outputItem
	Usage     *usage
	Details   incomplete `json:"incomplete_details"`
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
	ID, Type, Name, Phase string
	CallID                string `json:"call_id"`
	Arguments             arguments
	Content, Summary      []outputPart
	Encrypted             string `json:"encrypted_content"`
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
		if call := d.callOfItem(event.ItemID); call != nil { // kept only in case the finished item never comes
			call.write([]byte(event.Delta))
			d.size += len(event.Delta)
		}
	case openai.ResponseStreamEventFunctionArgumentsDone:
		if call := d.callOfItem(event.ItemID); call != nil {
			d.setArguments(call, event.Arguments)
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
	call.id, call.item = item.CallID, item.ID
	d.output = append(d.output, keptBlock{Call: true})
	return call
}

// callOfItem returns the call with that item's id, or else the latest.
func (d *draft) callOfItem(id string) (latest *draftCall) {
	for _, call := range slices.Backward(d.calls) {
		if call.item == id {
			return call
		}
		latest = cmp.Or(latest, call)
	}
	return latest
}

func (d *draft) setArguments(call *draftCall, whole arguments) {
	if len(whole) > 0 {
		d.size += len(whole) - len(call.args)
		call.args = whole
	}
}

// keptOutput returns nil for a reply that is only one text and its calls.
func (d *draft) keptOutput() []keptBlock {
	kept, last := slices.Clone(d.output), -1
	for i, item := range kept {
		if item.Text > 0 {
			last = i
		}
	}
	if last >= 0 { // the end of the text may have been held back until the reply ended
		kept[last].Text += d.text.Len() - textLength(kept)
	}
	if last <= 0 && !slices.ContainsFunc(kept, func(k keptBlock) bool { return k.Whole != nil || k.Phase != "" }) {
		return nil
	}
	return kept
}

func (d *draft) addItem(item outputItem) {
	streamed := d.streamed
	switch item.Type {
	case "function_call":
		call := d.responsesCall(item)
		// An index marks the call as finished, so that another with the same id is a call of its own.
		call.name, call.index = cmp.Or(item.Name, call.name), new(len(d.calls))
		d.setArguments(call, item.Arguments)
	case "message":
		d.streamed = false
		if !streamed && d.answering && !strings.HasSuffix(d.text.String(), "\n\n") {
			d.write("\n\n")
		}
		for _, part := range item.Content {
			if !streamed {
				d.write(part.Text + part.Refusal)
			}
			if part.Refusal != "" {
				d.cutOff = agent.ByFilter
			}
		}
		if length := d.text.Len() - textLength(d.output); length > 0 {
			d.output = append(d.output, keptBlock{Text: length, Phase: item.Phase})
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
	whole := encode(kept)
	d.output = append(d.output, keptBlock{Whole: whole})
	d.size += len(whole)
}

func (d *draft) close(r *response, failed bool) *failure {
	d.count(r.Usage)
	if present(r.Error) {
		return refusal(0, nil, r.Error)
	}
	// The last event lists the whole output, which matters only where it did not come before.
	noText, noCalls := !d.answering, len(d.calls) == 0
	noItems := !slices.ContainsFunc(d.output, func(k keptBlock) bool { return k.Whole != nil })
	streamed := len(d.output)
	for _, item := range r.Output {
		d.streamed = item.Type == "reasoning" && d.reasoning.Len() > 0
		if item.Type == "message" && noText ||
			item.Type == "function_call" && noCalls || item.Type == "reasoning" && noItems {
			d.addItem(item)
		}
	}
	if streamed > 0 && noItems { // reasoning that came only now belongs before what it led to
		late := slices.DeleteFunc(slices.Clone(d.output), func(k keptBlock) bool { return k.Whole == nil })
		d.output = slices.Concat(late, slices.DeleteFunc(d.output, func(k keptBlock) bool { return k.Whole != nil }))
	}
	d.closed, d.finish = true, cmp.Or(r.Details.Reason, "stop")
	if failed || r.Status == "failed" {
		d.finish = "error"
	} else if d.finish == "max_output_tokens" {
		d.finish = "length"
	}
	return nil
}
