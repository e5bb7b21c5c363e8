package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
)

// callStops end a reply at the end of its call. A JSON string holds no raw new line, so an argument cannot match them.
var callStops = []string{"\n</tool_call>", "\n<tool_response>"}

// toolGuide describes tools in Hermes's format, which most open models were trained on.
const toolGuide = `### Tools

You may call functions to carry out the user's request. Their signatures are within <tools></tools> XML tags:

<tools>
%s</tools>

For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>
Make one call, then stop. Its result comes back within <tool_response></tool_response> tags.`

// withToolsAsText rewrites a request for a server that knows only a system prompt, a user and an assistant.
func withToolsAsText(req agent.Request) agent.Request {
	if len(req.Tools) > 0 {
		var list strings.Builder
		for _, t := range req.Tools {
			fmt.Fprintf(&list, "{\"name\":%s,\"description\":%s,\"parameters\":%s}\n", encode(t.Name), encode(t.Description), encode(t.Schema))
		}
		req.System = strings.TrimSpace(req.System + "\n\n" + fmt.Sprintf(toolGuide, list.String()))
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
