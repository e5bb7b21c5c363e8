package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schema is a JSON Schema that is ready to check values.
type schema struct{ *jsonschema.Resolved }

func parseSchema(raw json.RawMessage) (*schema, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(raw, &s); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	return &schema{resolved}, nil
}

func schemaFor[T any]() (json.RawMessage, error) {
	s, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	simplify(s)
	return json.Marshal(s)
}

// simplify leaves the subset that every server takes: one type a node, and no boolean schemas.
func simplify(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if i := slices.IndexFunc(s.Types, func(t string) bool { return t != "null" }); i >= 0 {
		s.Type, s.Types = s.Types[i], nil
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil {
		s.AdditionalProperties = nil
	}
	simplify(s.Items)
	simplify(s.AdditionalProperties)
	for _, property := range s.Properties {
		simplify(property)
	}
}

func (s *schema) check(raw []byte) error {
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	return s.Validate(value)
}

// tidyArgs forgives the slips that models make, then checks what is left. Undeclared keys go,
// since Go would decode "COMMAND" over the "command" that a guard had judged.
func (s *schema) tidyArgs(raw json.RawMessage) (json.RawMessage, error) {
	var args map[string]json.RawMessage
	if json.Unmarshal(raw, &args) != nil || args == nil {
		return nil, errors.New("the arguments must be a JSON object")
	}
	root := s.Schema()
	for name, value := range args {
		switch property := root.Properties[name]; {
		case property == nil:
			if len(root.Properties) > 0 && root.AdditionalProperties == nil && root.PatternProperties == nil {
				delete(args, name)
			}
		case isBlank(value) && !slices.Contains(root.Required, name):
			delete(args, name)
		default:
			args[name] = unquote(value, property.Type)
		}
	}
	var tidy bytes.Buffer
	encoder := json.NewEncoder(&tidy)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(args); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(tidy.Bytes()), s.check(tidy.Bytes())
}

func isBlank(value json.RawMessage) bool {
	return len(value) <= len("null") && slices.Contains([]string{`""`, "0", "null"}, string(value))
}

// unquote turns "5" into 5 where the schema wants something other than a string.
func unquote(value json.RawMessage, want string) json.RawMessage {
	var text string
	if want == "" || want == "string" || json.Unmarshal(value, &text) != nil {
		return value
	}
	if want == "boolean" {
		text = strings.ToLower(text)
	}
	if !json.Valid([]byte(text)) {
		return value
	}
	return json.RawMessage(text)
}
