package mcp

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// notInArgument is what Anthropic refuses in an argument's name, and with it the whole request.
var notInArgument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^a-zA-Z0-9_.-]+`) })

// withPlainNames gives each argument a name that providers take. ownNames leads back to the server's.
func withPlainNames(schema json.RawMessage) (plain json.RawMessage, ownNames map[string]string) {
	var root object
	_ = json.Unmarshal(schema, &root) // it has just been encoded
	properties, _ := root["properties"].(object)
	required, _ := root["required"].([]any)
	ownNames = map[string]string{}
	for name, property := range merged(properties, nil) {
		if name != "" && len(name) <= maxName && !notInArgument().MatchString(name) {
			continue
		}
		other := distinct(cmp.Or(strings.Trim(notInArgument().ReplaceAllString(name, "_"), "_"), "arg"), name)
		described, _ := property.(object)
		description, _ := described["description"].(string)
		properties[other] = merged(described, object{"description": strings.TrimSuffix(name+": "+description, ": ")})
		delete(properties, name)
		ownNames[other] = name
		for i := range required {
			if required[i] == name {
				required[i] = other
			}
		}
	}
	if len(ownNames) == 0 {
		return schema, nil
	}
	plain, _ = json.Marshal(root) // it came as JSON
	return plain, ownNames
}

func renamed(args json.RawMessage, names map[string]string) json.RawMessage {
	var given map[string]json.RawMessage
	if len(names) == 0 || json.Unmarshal(args, &given) != nil {
		return args
	}
	own := map[string]json.RawMessage{}
	for name, value := range given {
		own[cmp.Or(names[name], name)] = value
	}
	args, _ = json.Marshal(own) // it came as JSON
	return args
}
