package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// callStops end a reply at the end of its call. A JSON string holds no raw new line, so an argument cannot match them.
var callStops = []string{"\n</tool_call>", "\n<tool_response>"}

// toolGuide asks for calls in Hermes's markup, which most open models were trained on.
const toolGuide = `### Tools

You act only by calling these functions:

<tools>
%s</tools>

To call one, reply with its name and arguments as JSON inside these tags, and nothing after:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>
Its result comes back in <tool_response> tags. Keep calling until the request is carried out. Code that you only show changes nothing.`

// withToolsAsText rewrites a request for a server that knows only a system prompt, a user and an assistant.
func withToolsAsText(req agent.Request) agent.Request {
	if len(req.Tools) > 0 {
		var list strings.Builder
		for _, t := range req.Tools {
			schema, optional := requiredOnly(t.Schema)
			description := t.Description
			if len(optional) > 0 {
				description += " Rarely needed: " + strings.Join(optional, ", ") + "."
			}
			fmt.Fprintf(&list, "{\"name\":%s,\"description\":%s,\"parameters\":%s}\n", encode(t.Name), encode(description), schema)
		}
		// The tools come first, since they are the same in every conversation and a server can keep them cached.
		req.System = strings.TrimSpace(fmt.Sprintf(toolGuide, list.String()) + "\n\n" + req.System)
	}
	var turns []agent.Message
	// Neighbours on the user's side become one turn, since many templates insist that the two sides alternate.
	for rest := req.Messages; len(rest) > 0; {
		if rest[0].Role == agent.RoleAssistant {
			turns = append(turns, assistantTurn(rest[0]))
			rest = rest[1:]
			continue
		}
		turn := agent.Message{Role: agent.RoleUser}
		var parts []string
		for ; len(rest) > 0 && rest[0].Role != agent.RoleAssistant; rest = rest[1:] {
			parts = append(parts, userText(rest[0]))
			turn.Images = append(turn.Images, rest[0].Images...)
		}
		sofar := req.Messages[:len(req.Messages)-len(rest)]
		if len(req.Tools) > 0 && sofar[len(sofar)-1].Source != asideSource {
			parts = append(parts, hintAfter(sofar, req.Tools))
		}
		turn.Text = strings.Join(parts, "\n\n")
		turns = append(turns, turn)
	}
	req.Messages, req.Tools = turns, nil
	return req
}

func userText(m agent.Message) string {
	if m.Role != agent.RoleTool {
		return m.Text
	}
	return "<tool_response>\n" + strings.ReplaceAll(m.Text, "</tool_response>", `<\/tool_response>`) + "\n</tool_response>"
}

func assistantTurn(m agent.Message) agent.Message {
	text := []byte(m.Text)
	for _, call := range m.Calls {
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, '\n')
		}
		var n native
		if call.Fault != "" && json.Unmarshal(call.Native, &n) == nil && n.Written != "" {
			text = append(text, n.Written...)
			continue
		}
		text = fmt.Appendf(text, "<tool_call>\n{\"name\": %s, \"arguments\": %s}\n</tool_call>", encode(call.Name), spaced(cmp.Or(string(call.Args), "{}")))
	}
	m.Text, m.Calls = string(text), nil
	return m
}

// spaced puts a space after the commas and colons of compact JSON, as models do, so that a server's cache of the reply still fits.
func spaced(compact string) []byte {
	var out []byte
	var quoted, escaping bool
	for _, b := range []byte(compact) {
		out = append(out, b)
		switch {
		case escaping:
			escaping = false
		case b == '\\':
			escaping = true
		case b == '"':
			quoted = !quoted
		case !quoted && (b == ',' || b == ':'):
			out = append(out, ' ')
		}
	}
	return out
}

// requiredOnly takes the plain optional arguments out of a schema, and names them. A small model
// fills in every argument that it is shown.
func requiredOnly(schema any) (shown []byte, optional []string) {
	whole := []byte(encode(schema))
	var parts struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required"`
	}
	decoder := json.NewDecoder(bytes.NewReader(whole))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&parts) != nil || len(parts.Required) == 0 {
		return whole, nil
	}
	var kept []string
	for _, name := range parts.Required {
		kept = append(kept, fmt.Sprintf("%s:%s", encode(name), cmp.Or(string(parts.Properties[name]), "{}")))
	}
	for _, name := range slices.Sorted(maps.Keys(parts.Properties)) {
		var property struct {
			Type string
			Enum []any
		}
		_ = json.Unmarshal(parts.Properties[name], &property) // then it is not plain
		switch {
		case slices.Contains(parts.Required, name):
		case slices.Contains([]string{"string", "integer", "number", "boolean"}, property.Type) && property.Enum == nil:
			optional = append(optional, name)
		default:
			kept = append(kept, fmt.Sprintf("%s:%s", encode(name), parts.Properties[name]))
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(kept, ","), encode(parts.Required)), optional
}
