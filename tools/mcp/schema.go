package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	maxSchemaDepth = 32
	// maxInlined bounds the references that are written out, which can multiply.
	maxInlined = 200
)

type object = map[string]any

// plainSchema rewrites a tool's schema so that model servers take it: at most one type on a node, none beside a choice,
// items on every array, and no references. A node that takes any JSON stays so: the model's client narrows it
// for the servers that need that. The MCP server still checks the real schema.
func plainSchema(schema any) json.RawMessage {
	root, _ := schema.(object)
	plain := (&rewriter{root: root}).rewrite(root, nil)
	plain["type"] = "object"
	properties, _ := plain["properties"].(object)
	// Some providers take no choice at the top, so its branches pool their properties.
	for _, key := range []string{"anyOf", "oneOf"} {
		branches, _ := plain[key].([]any)
		for _, branch := range branches {
			more, _ := branch.(object)["properties"].(object)
			properties = merged(more, properties)
		}
		delete(plain, key)
	}
	plain["properties"] = merged(properties, nil)
	raw, _ := json.Marshal(plain) // it came as JSON
	return raw
}

type rewriter struct {
	root    object
	inlined int
}

// rewrite returns the plain form of a node. path holds the references being written out, and "" for each other level.
func (w *rewriter) rewrite(schema any, path []string) object {
	original, _ := schema.(object)
	if len(path) > maxSchemaDepth {
		return object{"type": "object"}
	}
	node := merged(original, nil)
	if ref, ok := node["$ref"].(string); ok {
		delete(node, "$ref")
		w.inlined++
		if slices.Contains(path, ref) || w.inlined > maxInlined {
			return object{"type": "object"}
		}
		return w.rewrite(merged(w.resolve(ref), node), append(path, ref))
	}
	path = append(path, "")
	for _, key := range []string{"$schema", "$id", "$defs", "definitions", "not", "if", "then", "else", "prefixItems", "patternProperties", "propertyNames"} {
		delete(node, key)
	}
	if properties, ok := node["properties"].(object); ok {
		plain := object{}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			plain[name] = w.rewrite(properties[name], path)
		}
		node["properties"] = plain
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if child, ok := node[key].(object); ok && len(child) > 0 {
			node[key] = w.rewrite(child, path)
		} else {
			delete(node, key)
		}
	}
	node = w.combine(node, path)
	kind := typeOf(node)
	delete(node, "type")
	if kind == "" || node["anyOf"] != nil || node["oneOf"] != nil {
		return node
	}
	node["type"] = kind
	if kind == "array" && node["items"] == nil {
		node["items"] = object{}
	}
	return node
}

// combine folds allOf into node. So it does a choice that has only one branch besides null.
func (w *rewriter) combine(node object, path []string) object {
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		listed, _ := node[key].([]any)
		delete(node, key)
		var branches []any
		for _, branch := range listed {
			if given, _ := branch.(object); node["type"] != nil && given["$ref"] == nil {
				branch = merged(object{"type": node["type"]}, given)
			}
			if plain := w.rewrite(branch, path); plain["type"] != "null" {
				branches = append(branches, plain)
			}
		}
		if key != "allOf" && len(branches) > 1 {
			node[key] = branches
			continue
		}
		for _, branch := range branches {
			theirs, _ := branch.(object)["properties"].(object)
			ours, _ := node["properties"].(object)
			node = merged(branch.(object), node)
			if theirs != nil {
				node["properties"] = merged(theirs, ours)
			}
		}
	}
	return node
}

func (w *rewriter) resolve(ref string) object {
	node := w.root
	for _, name := range strings.Split(ref, "/")[1:] {
		node, _ = node[strings.NewReplacer("~1", "/", "~0", "~").Replace(name)].(object)
	}
	return node
}

func typeOf(node object) string {
	types, _ := node["type"].([]any)
	for _, t := range append(slices.Clip(types), node["type"]) {
		if name, ok := t.(string); ok && (name != "null" || types == nil) {
			return name
		}
	}
	example := node["const"]
	if values, _ := node["enum"].([]any); len(values) > 0 {
		example = values[0]
	}
	switch _, isNumber := example.(float64); {
	case node["properties"] != nil, node["additionalProperties"] != nil:
		return "object"
	case node["items"] != nil:
		return "array"
	case isNumber:
		return "number"
	case example == true, example == false:
		return "boolean"
	case example != nil:
		return "string"
	}
	return ""
}

// merged returns a new object with the keys of both, in which over wins.
func merged(under, over object) object {
	both := object{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}
