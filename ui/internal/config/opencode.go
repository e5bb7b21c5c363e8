package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/permit"
)

// permission is one of OpenCode's rules. Of those that fit a call, the last decides.
type permission struct{ Action, Resource, Effect string }

// openCodeGuards reads the table of version 1, with its older switches for tools, and the list of version 2.
func openCodeGuards(g *Guard, text string) error {
	var content struct {
		Tools       map[string]any
		Permission  json.RawMessage
		Permissions []permission
	}
	if err := decodeJSON(plainJSON(text), &content); err != nil {
		return err
	}
	var all []permission
	for _, tool := range slices.Sorted(maps.Keys(content.Tools)) {
		if on, isSwitch := content.Tools[tool].(bool); isSwitch {
			all = append(all, permission{tool, "*", map[bool]string{true: "allow", false: "deny"}[on]})
		}
	}
	for _, action := range entriesOf(content.Permission) {
		for _, resource := range entriesOf(action.value) {
			all = append(all, permission{action.key, resource.key, strings.Trim(string(resource.value), `"`)})
		}
	}
	all = append(all, content.Permissions...)
	for i, p := range all {
		if err := g.takePermission(p, all[i+1:]); err != nil {
			return err
		}
	}
	return nil
}

// takePermission makes the later rules that are milder the exceptions of p.
func (g *Guard) takePermission(p permission, later []permission) error {
	list := map[string]*[]string{"deny": &g.Deny, "ask": &g.Ask}[p.Effect]
	switch {
	case p.Effect == "allow":
		return nil
	case list == nil:
		return fmt.Errorf("the permission for %s is %.40q, and not allow, ask or deny", p.Action, p.Effect)
	case p.Action == "external_directory" && p.Effect == "deny" && p.Resource == "*":
		g.Remarks = append(g.Remarks, "outside the project cairn's file tools ask, and do not refuse")
	}
	for _, rule := range p.rules() {
		parts := []string{rule}
		for _, other := range later {
			if other.Effect == "allow" || other.Effect == "ask" && p.Effect == "deny" {
				parts = append(parts, slices.DeleteFunc(other.rules(), func(exception string) bool { return kindOf(exception) != kindOf(rule) })...)
			}
		}
		if slices.Contains(parts[1:], rule) {
			continue
		}
		if err := g.add(list, strings.Join(parts, permit.Unless)); err != nil {
			return err
		}
	}
	return nil
}

func kindOf(rule string) string {
	kind, _, _ := strings.Cut(strings.Replace(rule, "__", "(", 1), "(")
	return kind
}

// rules spells a permission as cairn's rules. In OpenCode's paths a star also takes in slashes.
func (p permission) rules() []string {
	pattern := strings.NewReplacer("$HOME", "~", "?", "*").Replace(cmp.Or(p.Resource, "*"))
	glob := strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(pattern, "**", "*"), "/*", "/**/*"), "*/", "**/")
	glob = strings.ReplaceAll(glob, "***", "**")
	if pattern == "*" {
		glob = "**"
	}
	host := strings.TrimPrefix(strings.TrimPrefix(pattern, "https://"), "http://")
	host, _, _ = strings.Cut(host, "/")
	switch p.Action {
	case "*":
		return []string{"Bash(" + pattern + ")", "edit(" + glob + ")", "read(" + glob + ")", "fetch(" + host + ")", "task(" + pattern + ")", "mcp__*"}
	case "bash", "shell":
		return []string{"Bash(" + pattern + ")"}
	case "edit", "write", "patch":
		return []string{"edit(" + glob + ")"}
	case "read":
		return []string{"read(" + glob + ")"}
	case "webfetch":
		return []string{"fetch(" + host + ")"}
	case "task", "subagent":
		return []string{"task(" + pattern + ")"}
	case "external_directory":
		if pattern == "*" {
			return nil
		}
		return []string{"read(" + glob + ")", "edit(" + glob + ")"}
	case "doom_loop", "list":
		return nil
	}
	if server, tool, isServed := strings.Cut(p.Action, "_"); isServed {
		return []string{"mcp__" + server + "*_" + tool}
	}
	return []string{p.Action}
}

type entry struct {
	key   string
	value json.RawMessage
}

// entriesOf returns the members of an object in their order. Any other value is that of the key "*".
func entriesOf(data json.RawMessage) (entries []entry) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, _ := decoder.Token(); first == nil {
		return nil
	} else if first != json.Delim('{') {
		return []entry{{"*", data}}
	}
	for decoder.More() { // it has been decoded once, so it is sound
		key, _ := decoder.Token()
		e := entry{key: fmt.Sprint(key)}
		_ = decoder.Decode(&e.value)
		entries = append(entries, e)
	}
	return entries
}
