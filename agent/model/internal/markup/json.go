package markup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent/literal"
)

var errNoCall = errors.New(`it needs a "name" and "arguments"`)

// fencedJSON reads the JSON at the start of text, with or without a code fence around it.
func (r reader) fencedJSON(text string) (value json.RawMessage, rest string, err error) {
	fence := fenceStart().FindString(text)
	value, rest, err = literal.Read(text[len(fence):], !r.cut)
	rest = strings.TrimLeft(rest, "} \t\r\n") // one brace too many
	if fence != "" {
		rest = rest[len(fenceEnd().FindString(rest)):]
	}
	return value, strings.TrimSpace(rest), err
}

// jsonCalls reads one call or a list of them. Bare JSON has no tag to say that it is a call, so it must look just like one.
func (r reader) jsonCalls(text string, bare bool) (calls []Call, rest string, err error) {
	value, rest, err := r.fencedJSON(text)
	if err != nil {
		return nil, "", err
	}
	var wrapper struct {
		Calls []json.RawMessage `json:"tool_calls"`
	}
	list := []json.RawMessage{value}
	if value[0] == '[' {
		list = nil
		_ = json.Unmarshal(value, &list) // Read has checked it
	} else if json.Unmarshal(value, &wrapper) == nil && wrapper.Calls != nil {
		list = wrapper.Calls
	}
	for _, item := range list {
		call, exact := callOf(item)
		if call.Name == "" || bare && (!exact || !r.anyName && !r.offered(call.Name)) {
			return nil, "", errNoCall
		}
		calls = append(calls, call)
	}
	if calls == nil {
		return nil, "", errNoCall
	}
	return calls, rest, nil
}

// callOf reads a call under any of the names that its two fields go by. Exact says that it has those two and no others.
func callOf(value json.RawMessage) (call Call, exact bool) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(value, &fields) // anything but an object has no name
	if inner := fields["function"]; bytes.HasPrefix(inner, []byte("{")) {
		return callOf(inner)
	}
	take := func(keys ...string) json.RawMessage {
		for _, key := range keys {
			if field, set := fields[key]; set {
				delete(fields, key)
				return field
			}
		}
		return nil
	}
	_ = json.Unmarshal(take("name", "tool", "tool_name", "function"), &call.Name) // likewise
	call.Args = take("arguments", "parameters", "args", "input", "params")
	if call.Args == nil { // the arguments stand beside the name
		call.Args, _ = json.Marshal(fields) // they were JSON a moment ago
		return call, false
	}
	var quoted string
	if json.Unmarshal(call.Args, &quoted) == nil { // a string, or null
		call.Args = json.RawMessage(quoted)
	}
	take("id")
	take("type")
	for stray := range fields {
		call.Fault = fmt.Sprintf(`%q stands outside "arguments", so the call did not run. %s`, stray, howToCall)
	}
	return call, len(fields) == 0
}
