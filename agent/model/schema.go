package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// schema returns a tool's schema as the server takes it. One that needs no mending keeps its order of properties.
func (b *builder) schema(raw json.RawMessage) json.RawMessage {
	if !json.Valid(raw) {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	if !b.has(typedSchemas) {
		return raw
	}
	var root any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil {
		return raw
	}
	before := encode(root)
	if after := encode(typed(root, "object")); !bytes.Equal(before, after) {
		return after
	}
	return raw
}

// typed gives a node and all below it one type, and arrays their items. A union narrows to its first real member.
func typed(value any, otherwise string) object {
	node, ok := value.(object)
	if !ok {
		node = object{}
	}
	for _, union := range []string{"anyOf", "oneOf", "allOf"} {
		members, _ := node[union].([]any)
		for i := range members {
			members[i] = typed(members[i], typeOf(node, otherwise))
		}
		if i := slices.IndexFunc(members, func(m any) bool { return m.(object)["type"] != "null" }); i >= 0 && node["type"] == nil {
			delete(node, union)
			first := members[i].(object)
			maps.Copy(first, node)
			node = first
		}
	}
	if node["$ref"] == nil {
		node["type"] = typeOf(node, otherwise)
	}
	if node["type"] == "array" {
		node["items"] = typed(node["items"], "string")
	}
	for _, group := range []string{"properties", "$defs", "definitions"} {
		children, _ := node[group].(object)
		for name, child := range children {
			children[name] = typed(child, "string")
		}
	}
	if rest, ok := node["additionalProperties"].(object); ok {
		node["additionalProperties"] = typed(rest, "string")
	}
	return node
}

func typeOf(node object, otherwise string) string {
	if name, ok := node["type"].(string); ok {
		return name
	}
	names, _ := node["type"].([]any)
	for _, name := range names {
		if name, ok := name.(string); ok && name != "null" {
			return name
		}
	}
	sample := node["const"]
	if values, _ := node["enum"].([]any); len(values) > 0 {
		sample = values[0]
	}
	switch sample.(type) {
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	}
	switch {
	case node["properties"] != nil:
		return "object"
	case node["items"] != nil:
		return "array"
	}
	return otherwise
}
