package model

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// messagesWire is Anthropic's Messages API.
type messagesWire struct{}

// cacheReach is how many blocks a cache mark looks back for the end of the last request.
const cacheReach = 20

type messagesRequest struct {
	Model         string          `json:"model"`
	Stream        bool            `json:"stream"`
	MaxTokens     int             `json:"max_tokens"`
	System        []block         `json:"system,omitempty"`
	StopSequences []string        `json:"stop_sequences,omitempty"`
	Thinking      object          `json:"thinking,omitempty"`
	OutputConfig  object          `json:"output_config,omitempty"`
	CacheControl  json.RawMessage `json:"cache_control,omitempty"`
}

// block is a part of a message: text, an image, a call or its result.
type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Source       object          `json:"source,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      any             `json:"content,omitempty"`
	IsError      bool            `json:"is_error,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

func (messagesWire) send(x *exchange) (func() ([]byte, error), error) {
	req, err := http.NewRequestWithContext(x.ctx, http.MethodPost, x.client.BaseURL()+"/messages", bytes.NewReader(encode(x.payload.head)))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if x.draft.notes {
		req.Header.Set("Anthropic-Beta", "thinking-display-updates-2026-08-18")
	}
	_, err = x.Do(req) //nolint:bodyclose // the exchange closes it
	return x.events.next, err
}

func (messagesWire) compose(b *builder, req agent.Request) payload {
	head := messagesRequest{Model: b.model, Stream: true, MaxTokens: b.limit, StopSequences: b.stops, OutputConfig: object{}}
	// A request with no tools, such as for a summary, is not extended later, so writing it to the cache would only cost more.
	caches := !b.has(noCacheHint) && (len(req.Tools) > 0 || len(req.Messages) > 1)
	if strings.TrimSpace(req.System) != "" {
		head.System = []block{{Type: "text", Text: valid(req.System)}}
		if caches {
			head.System[0].CacheControl = cacheMark
		}
	}
	if caches && b.marksWholeRequest() {
		head.CacheControl = cacheMark
	}
	if req.Schema != nil && !b.has(noSchema) {
		head.OutputConfig["format"] = object{"type": "json_schema", "schema": req.Schema}
	}
	b.messagesThinking(&head)
	b.findDeferred(req)
	b.addTools(req.Tools, func(t agent.Tool) any {
		tool := object{"name": t.Name, "description": t.Description, "input_schema": b.schema(t.Schema)}
		if b.deferred[t.Name] {
			tool["defer_loading"] = true
		}
		return tool
	})
	b.open(`"messages":[`)
	b.messagesHistory(req.Messages, caches)
	b.close("]")
	return payload{head: head, lists: b.pieces}
}

// findDeferred picks the tools that a result in the history has brought in. Anthropic then reads
// them at that result, so that the start of the request, with its cache and its thinking, still holds.
func (b *builder) findDeferred(req agent.Request) {
	if !b.has(anthropicHeaders) || b.has(noDeferring) {
		return
	}
	b.deferred = map[string]bool{}
	for i := range req.Messages {
		for _, name := range foundBy(&req.Messages[i]) {
			b.deferred[name] = slices.ContainsFunc(req.Tools, func(t agent.Tool) bool { return t.Name == name })
		}
	}
}

func foundBy(result *agent.Message) []string {
	names, _ := result.Metadata[agent.FoundKey].(string)
	return strings.Fields(names)
}

// references returns the result of a search for tools as the server's own kind of block, or nil.
func (b *builder) references(result *agent.Message) []byte {
	var found []object
	for _, name := range foundBy(result) {
		if b.deferred[name] {
			found = append(found, object{"type": "tool_reference", "tool_name": name})
		}
	}
	if found == nil {
		return nil
	}
	return append([]byte(","), encode(block{Type: "tool_result", ToolUseID: b.callID(result.CallID), Content: found})...)
}

// marksWholeRequest reports whether the server moves the cache mark to the last block itself.
func (b *builder) marksWholeRequest() bool { return b.has(movesCacheMark) && !b.has(marksOnBlocks) }

func (b *builder) messagesThinking(head *messagesRequest) {
	effort := b.effort
	if b.has(noEffort) {
		effort = ""
	}
	switch {
	case b.has(restThinking):
	case effort == noThinking:
		head.Thinking = object{"type": "disabled"}
	case b.has(adaptiveThinking) && !b.has(budgetThinking):
		head.Thinking = object{"type": "adaptive", "display": "summarized"}
		if b.showsNotes() {
			head.Thinking["display"] = "updates"
		}
		if effort != "" {
			head.OutputConfig["effort"] = effort
		}
	case effort != "" && b.limit > minBudget:
		head.Thinking = object{"type": "enabled", "budget_tokens": thinkingBudget(effort, b.limit)}
	}
}

// messagesHistory joins neighbours on the same side into one turn, since all of a reply's results must be in the next.
func (b *builder) messagesHistory(history []agent.Message, caches bool) {
	var marked []int
	if caches {
		marked = b.cacheMarks(history)
	}
	var side agent.Role
	for i := range history {
		blocks := b.references(&history[i])
		if blocks == nil {
			blocks = b.encodedMessage(history, i, b.messagesBlocks)
		}
		if len(blocks) == 0 {
			continue
		}
		role := agent.RoleUser
		if history[i].Role == agent.RoleAssistant {
			role = agent.RoleAssistant
		}
		if role != side {
			if side != "" {
				b.close("]},")
			}
			b.open(`{"role":"` + string(role) + `","content":[`)
			side = role
		}
		if slices.Contains(marked, i) {
			b.add(blocks[:len(blocks)-1])
			b.close(`,"cache_control":` + string(cacheMark) + "}")
		} else {
			b.add(blocks)
		}
	}
	if side != "" {
		b.close("]}")
	}
}

// cacheMarks returns the messages whose last block is marked: the newest and,
// if a wide round has put it out of that mark's reach, the one that ended the last request.
func (b *builder) cacheMarks(history []agent.Message) (marked []int) {
	last := len(history) - 1
	if last < 0 || history[last].Role == agent.RoleAssistant {
		return nil
	}
	if !b.marksWholeRequest() {
		marked = append(marked, last)
	}
	blocks := 0
	for i := last; i > 0; i-- {
		m := &history[i]
		blocks += 1 + len(m.Calls) + len(m.Images) + len(b.native(m.Native).Blocks)
		if m.Role != agent.RoleAssistant || history[i-1].Role == agent.RoleAssistant {
			continue
		}
		if blocks >= cacheReach {
			marked = append(marked, i-1)
		}
		break
	}
	return marked
}

func (b *builder) messagesBlocks(m *agent.Message) []any {
	if m.Role == agent.RoleAssistant {
		return b.assistantBlocks(m)
	}
	text, images := valid(m.Text), m.Images
	blocks := appendText(nil, text)
	for _, image := range images {
		blocks = append(blocks, block{Type: "image", Source: object{"type": "base64", "media_type": image.MIME, "data": image.Data}})
	}
	if m.Role != agent.RoleTool {
		return blocks
	}
	result := block{Type: "tool_result", ToolUseID: b.callID(m.CallID), Content: text, IsError: m.Failed}
	if len(images) > 0 {
		result.Content = blocks
	}
	return []any{result}
}

// appendText leaves out blank text, which the server refuses.
func appendText(blocks []any, text string) []any {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, block{Type: "text", Text: valid(text)})
}

// assistantBlocks puts the text and the calls back among the thinking, in the order that they came in.
func (b *builder) assistantBlocks(m *agent.Message) (blocks []any) {
	text, calls := m.Text, m.Calls
	addCall := func() {
		input := calls[0].Args
		if !bytes.HasPrefix(input, []byte("{")) || !json.Valid(input) {
			input = json.RawMessage("{}")
		}
		blocks = append(blocks, block{Type: "tool_use", ID: b.callID(calls[0].ID), Name: b.callName(calls[0].Name), Input: unescaped(input)})
		calls = calls[1:]
	}
	kept := b.native(m.Native).Blocks
	if kept == nil && b.has(alwaysReasoning) && !b.has(noReasoning) {
		blocks = append(blocks, object{"type": "thinking", "thinking": " ", "signature": ""})
	}
	if textLength(kept) != len(text) { // it has been shortened since, so its parts are not known
		kept = slices.DeleteFunc(kept, func(k keptBlock) bool { return k.Whole == nil })
		for i := range kept {
			kept[i].Text = 0
		}
	}
	for _, k := range kept {
		switch {
		case k.Whole != nil:
			blocks = append(blocks, canonical(k.Whole))
			text = text[min(k.Text, len(text)):] // a note, which the block has
		case k.Call && len(calls) > 0:
			addCall()
		case k.Text > 0 && k.Text <= len(text):
			blocks = appendText(blocks, text[:k.Text])
			text = text[k.Text:]
		}
	}
	blocks = appendText(blocks, text)
	for len(calls) > 0 {
		addCall()
	}
	return blocks
}

// unescaped spells every string in the one way, keeping the order of keys, so that the bytes are the same after a resume.
func unescaped(raw json.RawMessage) json.RawMessage {
	return json.RawMessage(strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", "\u2028", `\u2028`, "\u2029", `\u2029`).Replace(string(raw)))
}
