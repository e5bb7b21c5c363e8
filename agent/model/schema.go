package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// schema returns a tool's schema as the server takes it. One that needs no change keeps its order of properties.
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
	if after := encode(typed(root, "object", true)); !bytes.Equal(before, after) {
		return after
	}
	return raw
}

// typed gives a node and all below it one type, and arrays their items.
func typed(value any, otherwise string, isRoot bool) object {
	node, ok := value.(object)
	if !ok {
		node = object{}
	}
	isUnion := false
	for _, union := range []string{"anyOf", "oneOf", "allOf"} {
		members := typedMembers(node, union, otherwise)
		delete(node, union)
		switch {
		case len(members) == 0, isRoot && node["type"] != nil:
		case len(members) > 1 && !isRoot && !slices.ContainsFunc(members, func(m object) bool { return m["type"] != members[0]["type"] }):
			node[union] = members
			isUnion = true
		default: // the first member stands for the union
			maps.Copy(members[0], node)
			node = members[0]
		}
	}
	if isUnion {
		delete(node, "type") // Moonshot refuses a type beside a union
	} else if node["$ref"] == nil {
		node["type"] = typeOf(node, otherwise)
	}
	if node["type"] == "array" {
		node["items"] = typed(node["items"], "string", false)
	}
	for _, group := range []string{"properties", "$defs", "definitions"} {
		children, _ := node[group].(object)
		for name, child := range children {
			children[name] = typed(child, "string", false)
		}
	}
	if rest, ok := node["additionalProperties"].(object); ok {
		node["additionalProperties"] = typed(rest, "string", false)
	}
	return node
}

// typedMembers returns the members of a union that are not null.
func typedMembers(node object, union, otherwise string) (members []object) {
	listed, _ := node[union].([]any)
	for _, member := range listed {
		if member := typed(member, typeOf(node, otherwise), false); member["type"] != "null" {
			members = append(members, member)
		}
	}
	return members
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
