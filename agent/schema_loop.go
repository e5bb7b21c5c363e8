package agent

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// refLoops finds references that lead back to themselves without stepping into the value, as in
// {"$ref":"#"}. The validator would follow one until the stack overflows, which nothing recovers from.
type refLoops struct {
	// targets holds each object of the schema by every reference that may name it.
	targets map[string][]map[string]any
	// open is true for a reference while it is being followed, and false after.
	open map[string]bool
}

func checkRefLoops(root any) error {
	l := refLoops{map[string][]map[string]any{}, map[string]bool{}}
	l.index("#", root)
	for _, ref := range slices.Sorted(maps.Keys(l.targets)) {
		if l.leadsBack(ref) {
			return fmt.Errorf("the references from %s go round in a circle", ref)
		}
	}
	return nil
}

func (l refLoops) index(pointer string, value any) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			l.index(pointer+"/"+strconv.Itoa(i), item)
		}
	case map[string]any:
		l.targets[pointer] = append(l.targets[pointer], value)
		for key, prefix := range map[string]string{"$id": "", "$anchor": "#", "$dynamicAnchor": "#"} {
			if name, named := value[key].(string); named {
				l.targets[prefix+name] = append(l.targets[prefix+name], value)
			}
		}
		for key, child := range value {
			l.index(pointer+"/"+strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1"), child)
		}
	}
}

func (l refLoops) leadsBack(ref string) bool {
	if open, seen := l.open[ref]; seen {
		return open
	}
	l.open[ref] = true
	l.open[ref] = slices.ContainsFunc(l.targets[ref], func(target map[string]any) bool { return l.applies(target) })
	return l.open[ref]
}

// applies follows the keywords that judge the same value as the schema that holds them.
func (l refLoops) applies(value any) bool {
	if list, isList := value.([]any); isList {
		return slices.ContainsFunc(list, l.applies)
	}
	schema, _ := value.(map[string]any)
	for key, child := range schema {
		switch key {
		case "$ref", "$dynamicRef":
			ref, _ := child.(string)
			if plain, err := url.PathUnescape(ref); err == nil && l.leadsBack(plain) {
				return true
			}
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			if l.applies(child) {
				return true
			}
		case "dependentSchemas", "dependencies":
			if each, _ := child.(map[string]any); l.applies(slices.Collect(maps.Values(each))) {
				return true
			}
		}
	}
	return false
}
