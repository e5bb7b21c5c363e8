package markup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

var errNoCall = errors.New(`it needs a "name" and "arguments"`)

// fencedJSON reads the JSON at the start of text, with or without a code fence around it.
func (r reader) fencedJSON(text string) (value json.RawMessage, rest string, err error) {
	fence := fenceStart().FindString(text)
	value, rest, err = repair(text[len(fence):], !r.cut)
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
		_ = json.Unmarshal(value, &list) // repair has checked it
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

// repair reads the object or list at the start of text, and corrects the slips that have only one meaning: Python's
// quotes and constants, a comma before a closing bracket and, if mayClose is set, closing brackets that never came.
func repair(text string, mayClose bool) (value json.RawMessage, rest string, err error) {
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return nil, "", errors.New("it is not a JSON object")
	}
	var out, open []byte
	for text != "" && text[0] != '<' && text[0] != '`' && (len(open) > 0 || out == nil) {
		size := 1
		switch b := text[0]; b {
		case '"', '\'':
			out, size = appendString(out, text)
			if size == 0 {
				return nil, "", errors.New("a string has no closing quote")
			}
		case '{':
			out, open = append(out, b), append(open, '}')
		case '[':
			out, open = append(out, b), append(open, ']')
		case '}', ']':
			out = append(bytes.TrimRight(out, ", \t\r\n"), b)
			open = open[:len(open)-1]
		default:
			out, size = appendConstant(out, text)
		}
		text = text[size:]
	}
	for i := len(open) - 1; mayClose && i >= 0; i-- {
		out = append(out, open[i])
	}
	if err := json.Unmarshal(out, &value); err != nil {
		return nil, "", err
	}
	return value, text, nil
}

func appendConstant(out []byte, text string) (_ []byte, size int) {
	for _, pair := range [][2]string{{"True", "true"}, {"False", "false"}, {"None", "null"}} {
		if strings.HasPrefix(text, pair[0]) {
			return append(out, pair[1]...), len(pair[0])
		}
	}
	return append(out, text[0]), 1
}

// longString is a last argument in Python's triple quotes, which holds a file as it is, docstrings and all.
var longString = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^"""([^"\\][^\\]*?)"""\s*\}\s*\}?\s*(?:$|</tool_call>)`)
})

// appendString copies the string at the start of text, and escapes what the model did not:
// new lines, tabs, a pattern's backslashes and a docstring's quotes. The size is zero if the string never ends.
func appendString(out []byte, text string) (_ []byte, size int) {
	if long := longString().FindStringSubmatch(text); long != nil {
		quoted, _ := json.Marshal(long[1]) // any string can be
		return append(out, quoted...), len(long[1]) + 2*len(`"""`)
	}
	out = append(out, '"')
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case strings.HasPrefix(text[i:], `"""`):
			out = append(out, `\"\"\"`...)
			i += 2
		case b == text[0]:
			return append(out, '"'), i + 1
		case strings.HasPrefix(text[i:], `\'`):
			out = append(out, '\'')
			i++
		case b == '\\' && i+1 < len(text) && strings.IndexByte(`"\/bfnrtu`, text[i+1]) >= 0:
			out = append(out, b, text[i+1])
			i++
		case b == '\\' || b == '"':
			out = append(out, '\\', b)
		case b == '\n':
			out = append(out, `\n`...)
		case b < ' ':
			out = fmt.Appendf(out, `\u%04x`, b)
		default:
			out = append(out, b)
		}
	}
	return out, 0
}
