package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schema is a JSON Schema that is ready to check values.
type schema struct{ *jsonschema.Resolved }

func parseSchema(raw json.RawMessage) (*schema, error) {
	var plain any
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(raw, &plain)); bad {
		return nil, fmt.Errorf("not a JSON Schema: line %d: %w", 1+bytes.Count(raw[:max(syntax.Offset-1, 0)], []byte("\n")), syntax)
	}
	switch plain.(type) {
	case map[string]any, bool:
	default:
		return nil, errors.New("not a JSON Schema, which is an object")
	}
	var s jsonschema.Schema
	if err := json.Unmarshal(raw, &s); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	// The library takes two drafts, each by its exact address, and would find every answer wrong under another.
	if strings.Contains(s.Schema, "/draft-0") {
		s.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		s.Schema = "https://json-schema.org/draft/2020-12/schema"
	}
	resolved, err := s.Resolve(nil)
	if err = errors.Join(err, checkTypes(&s), checkRefLoops(plain)); err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	return &schema{resolved}, nil
}

// checkTypes finds a misspelt type, which no value could fit.
func checkTypes(schemas ...*jsonschema.Schema) error {
	for _, s := range schemas {
		if s == nil {
			continue
		}
		for _, name := range append([]string{s.Type}, s.Types...) {
			if !slices.Contains([]string{"", "object", "array", "string", "integer", "number", "boolean", "null"}, name) {
				return fmt.Errorf("%.40q is not a type: they are object, array, string, integer, number, boolean and null", name)
			}
		}
		inner := slices.Concat([]*jsonschema.Schema{s.Items, s.AdditionalProperties}, s.PrefixItems, s.AllOf, s.AnyOf, s.OneOf)
		for _, named := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
			inner = slices.AppendSeq(inner, maps.Values(named))
		}
		if err := checkTypes(inner...); err != nil {
			return err
		}
	}
	return nil
}

func schemaFor[T any]() (json.RawMessage, error) {
	s, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	simplify(s)
	return json.Marshal(s)
}

// toolSchemasFor returns the schema to offer and, if T has fields that are not offered, the one to accept.
func toolSchemasFor[T any]() (offered, accepted json.RawMessage, err error) {
	s, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, nil, err
	}
	simplify(s)
	whole, err := json.Marshal(s)
	if err != nil {
		return nil, nil, err
	}
	all := len(s.Properties)
	maps.DeleteFunc(s.Properties, func(_ string, property *jsonschema.Schema) bool { return property.Description == "-" })
	if len(s.Properties) == all {
		return whole, nil, nil
	}
	s.PropertyOrder = slices.DeleteFunc(s.PropertyOrder, func(name string) bool { return s.Properties[name] == nil })
	offered, err = json.Marshal(s)
	return offered, whole, err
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
		property := root.Properties[name]
		if property == nil {
			if len(root.Properties) > 0 && root.AdditionalProperties == nil && root.PatternProperties == nil {
				delete(args, name)
			}
			continue
		}
		args[name] = whole(unquote(value, property.Type))
		if isBlank(args[name]) && !slices.Contains(root.Required, name) {
			delete(args, name)
		}
	}
	tidy, err := encodeArgs(args)
	if err != nil {
		return nil, err
	}
	return tidy, s.check(tidy)
}

func isBlank(value json.RawMessage) bool {
	return len(value) <= len("null") && slices.Contains([]string{`""`, "0", "null"}, string(value))
}

// whole turns 5.0 into 5. A schema takes it for an integer, but Go does not.
func whole(value json.RawMessage) json.RawMessage {
	if digits, fraction, _ := bytes.Cut(value, []byte(".")); len(bytes.TrimLeft(fraction, "0")) == 0 {
		return digits
	}
	return value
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
