package markup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent/literal"
)

const maxArguments = 256

const parameterClose = `</parameter>|</` + dsml + `parameter>|</arg_value>`

var (
	// parameterStart has the name as Qwen, DeepSeek and GLM write it.
	parameterStart = lazily(`^(?:<parameter=["']?([^<>"']+)["']?>|<(?:` + dsml + `)?parameter name="([^"]+)"(?: string="\w+")?>|` +
		`<arg_key>([^<]+)</arg_key>\s*<arg_value>)`)
	// valueEnd is a closing tag with more of the call after it or, if that was forgotten, the call's next line.
	valueEnd = lazily(`(?:` + parameterClose + `)\s*(<parameter[= ]|<` + dsml + `parameter|<arg_key>|` + closer + `|$)|\n(<parameter=|</function>)`)
)

// parameters reads the arguments that are written as one element each.
func (r reader) parameters(tool, text string) (args json.RawMessage, rest string, err error) {
	var members [][]byte
	seen := map[string]bool{}
	for {
		start := parameterStart().FindStringSubmatch(text)
		if start == nil {
			return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), text, nil
		}
		name := strings.TrimSpace(cmp.Or(start[1:]...))
		if seen[name] {
			return nil, "", fmt.Errorf("it has %s twice", name)
		}
		if len(seen) == maxArguments {
			return nil, "", fmt.Errorf("it has more than %d arguments", maxArguments)
		}
		seen[name] = true
		text = text[len(start[0]):]
		end := valueEnd().FindStringSubmatchIndex(text)
		if end == nil {
			return nil, "", fmt.Errorf("the value of %s has no end", name)
		}
		value := text[:end[0]]
		if isQwen := start[1] != ""; isQwen { // its values stand on lines of their own
			value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		}
		kind := r.typeOf(tool, name)
		if kind == "" && strings.Contains(start[0], ` string="true"`) {
			kind = "string"
		} else if kind == "" && strings.Contains(start[0], ` string="false"`) {
			kind = "any"
		}
		members = append(members, fmt.Appendf(nil, "%s:%s", quote(name), typed(value, kind)))
		text = text[max(end[2], end[4]):]
	}
}

// typeOf returns the type that a tool's schema gives an argument, or "" if it has no such argument.
// For another agent's name of a tool, any tool's argument of that name will do.
func (r reader) typeOf(tool, argument string) (kind string) {
	for _, t := range r.tools {
		var schema struct{ Properties map[string]property }
		_ = json.Unmarshal(t.Schema, &schema) // a part that does not fit only leaves a type unknown
		for name, p := range schema.Properties {
			if plain(name) != plain(argument) {
				continue
			}
			if plain(t.Name) == plain(tool) {
				return p.kind()
			}
			kind = cmp.Or(kind, p.kind())
		}
	}
	return kind
}

type property struct {
	Type         json.RawMessage
	Enum         []json.RawMessage
	AnyOf, OneOf []property
}

// kind is "string" if the property may be one, and otherwise "any".
func (p property) kind() string {
	if bytes.Contains(p.Type, []byte(`"string"`)) || len(p.Enum) > 0 && p.Enum[0][0] == '"' {
		return "string"
	}
	for _, member := range append(p.AnyOf, p.OneOf...) {
		if member.kind() == "string" {
			return "string"
		}
	}
	return "any"
}

// typed returns a value as JSON. Where nothing gives its kind, only a number or a truth value is not a string.
func typed(value, kind string) []byte {
	bare := strings.TrimSpace(value)
	if kind == "string" || bare == "" || kind == "" && strings.ContainsAny(bare[:1], `{["'nN`) {
		return quote(value)
	}
	if list, rest, err := literal.Read("["+bare+"]", false); err == nil && rest == "" && json.Valid(list[1:len(list)-1]) {
		return list[1 : len(list)-1]
	}
	return quote(value)
}

func quote(text string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSpace(out.Bytes())
}
