// Package literal reads the objects and lists that models write as text, in JSON or as Python literals.
package literal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Read reads the object or list at the start of text, and corrects the slips that have only one meaning: Python's
// quotes, tuples and constants, a comma before a closing bracket and, if mayClose is set, closing brackets that never came.
func Read(text string, mayClose bool) (value json.RawMessage, rest string, err error) {
	if text == "" || !strings.ContainsAny(text[:1], "{[(") {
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
		case '[', '(':
			out, open = append(out, '['), append(open, ']')
		case '}', ']', ')':
			if b == ')' {
				b = ']'
			}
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
	if strings.HasPrefix(text, "u'") || strings.HasPrefix(text, `u"`) {
		return out, len("u")
	}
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
		case b == '\\' && text[0] == '\'' && isPythonEscape(text[i:]):
			r, _, tail, _ := strconv.UnquoteChar(text[i:], '\'')
			quoted, _ := json.Marshal(string(r)) // any string can be
			out = append(out, quoted[1:len(quoted)-1]...)
			i = len(text) - len(tail) - 1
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

func isPythonEscape(text string) bool {
	_, _, _, err := strconv.UnquoteChar(text, '\'')
	return err == nil
}
