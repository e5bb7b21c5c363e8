package guide

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Agent is a named subagent.
type Agent struct {
	Name, Description, Path, Prompt string
	// Own means that the user wrote it, and it did not come with the project.
	Own bool
	// Model is as the file spells it, and empty for the lead's own.
	Model, Effort string
	// Tools are all that it may use, unless nil, and Without is what it may not. Each is a tool's
	// name or a rule, in any agent's spelling.
	Tools, Without []string
	// ReadOnly holds it to plan mode.
	ReadOnly  bool
	MaxRounds int
	// Skills are given to it whole, from the start.
	Skills []string
	Unused Unused
}

// Agent finds a subagent by its name, in any case.
func (g Guide) Agent(name string) (Agent, bool) {
	i := slices.IndexFunc(g.Agents, func(a Agent) bool { return strings.EqualFold(a.Name, oneWord(name)) })
	if i < 0 {
		return Agent{}, false
	}
	return g.Agents[i], true
}

// addExplorer adds the built-in subagent, unless a file has taken its name.
func (g *Guide) addExplorer() {
	if _, taken := g.Agent("explore"); !taken {
		g.Agents = append(g.Agents, Agent{Name: "explore", Description: "only reads", Own: true, Tools: []string{"read", "grep", "glob"},
			Prompt: "You search and read, and change nothing. Report what you find with paths and line numbers."})
	}
}

func (g *Guide) loadAgents(f folder) {
	for _, root := range []string{filepath.Join(f.path, "agents"), filepath.Join(f.path, "agent")} {
		for _, path := range g.find(root, "") {
			read := readMarkdown
			if filepath.Ext(path) == ".toml" {
				read = readCodexAgent
			} else if !isMarkdown(path) {
				continue
			}
			m, body, err := read(f.fence, path)
			switch {
			case err != nil:
				g.note(err)
			case len(m) == 0 && strings.EqualFold(filepath.Base(path), "README.md"):
			case m.flag("disable", false, true) || m.flag("disabled", false, true):
				g.remark(path, "it is disabled")
			default:
				g.addAgent(Agent{Name: nameOf(root, path), Path: path, Prompt: body, Own: f.fence == ""}, m)
			}
		}
	}
}

func (g *Guide) addAgent(a Agent, m matter) {
	a.Name = cmp.Or(oneWord(m.text("name")), a.Name)
	if other, taken := g.Agent(a.Name); taken {
		g.remark(a.Path, "its name is taken by "+other.Path)
		return
	}
	a.Description = m.describe(a.Prompt)
	a.Effort = cmp.Or(m.text("effort"), m.text("modelreasoningeffort"))
	a.Skills = m.list("skills")
	a.Model = m.text("model")
	if strings.EqualFold(a.Model, "inherit") {
		a.Model = ""
	}
	for _, key := range []string{"maxturns", "steps"} {
		if rounds, err := strconv.Atoi(fmt.Sprint(m[key].value)); err == nil && rounds > 0 {
			a.MaxRounds = rounds
			m.take(key)
		}
	}
	m.take("mode") // OpenCode's primary agents serve as subagents too
	m.take("hidden")
	if err := a.takeLimits(m); err != nil {
		g.note(fmt.Errorf("%s is left out: %w", a.Path, err))
		return
	}
	a.Unused = m.unused()
	g.noteUnused(a.Path, a.Unused)
	g.Agents = append(g.Agents, a)
}

// noteUnused makes a problem of hooks, since they may be guards.
func (g *Guide) noteUnused(path string, unused Unused) {
	if slices.Contains(unused, "hooks") {
		g.note(fmt.Errorf("%s: %v. Put the hooks in your config", path, unused))
	} else if len(unused) > 0 {
		g.remark(path, unused.String())
	}
}

// takeLimits reads what the agent may do. A limit that cairn cannot keep is an error.
func (a *Agent) takeLimits(m matter) error {
	if switches, isTable := m["tools"].value.(map[string]any); isTable { // OpenCode's
		m.take("tools")
		for _, name := range slices.Sorted(maps.Keys(switches)) {
			switch on := switches[name] == true; {
			case name == "*" && !on:
				a.Tools = []string{}
			case !on:
				a.Without = append(a.Without, name)
			case a.Tools != nil:
				a.Tools = append(a.Tools, name)
			}
		}
	}
	for _, key := range []string{"tools", "allowedtools"} {
		if tools := m.list(key); tools != nil && !slices.Contains(tools, "*") && !strings.EqualFold(strings.Join(tools, " "), "all tools") {
			a.Tools = append(tools, a.Tools...)
		}
	}
	a.Without = append(a.Without, m.list("disallowedtools")...)
	for _, key := range []string{"permissionmode", "sandboxmode"} {
		// A mode that would ask less than the user's own stays unused.
		if mode := fmt.Sprint(m[key].value); among("plan read-only default", mode) {
			a.ReadOnly = a.ReadOnly || mode != "default"
			m.take(key)
		}
	}
	return cmp.Or(a.takePermissions(m.take("permission")), a.takePermissions(m.take("permissions")))
}

// takePermissions reads OpenCode's table of tools and patterns, or its list of them. It takes ask for
// deny, and passes over allow, since a file may only narrow what the user permits.
func (a *Agent) takePermissions(permissions any) error {
	effects := map[string]map[string]any{}
	switch permissions := permissions.(type) {
	case nil:
	case map[string]any:
		for tool, effect := range permissions {
			effects[tool], _ = effect.(map[string]any)
			if effects[tool] == nil {
				effects[tool] = map[string]any{"*": effect}
			}
		}
	case []any:
		for _, item := range permissions {
			entry, _ := item.(map[string]any)
			tool, named := entry["action"].(string)
			if !named {
				return fmt.Errorf("cairn does not understand its permission %.80v", item)
			}
			if effects[tool] == nil {
				effects[tool] = map[string]any{}
			}
			pattern, _ := entry["resource"].(string)
			effects[tool][cmp.Or(pattern, "*")] = entry["effect"]
		}
	default:
		return fmt.Errorf("cairn does not understand its permission %.80v", permissions)
	}
	for _, tool := range slices.Sorted(maps.Keys(effects)) {
		a.limit(tool, effects[tool])
	}
	return nil
}

func (a *Agent) limit(tool string, effects map[string]any) {
	closed := effects["*"] != nil && effects["*"] != "allow"
	var allowed []string
	for _, pattern := range slices.Sorted(maps.Keys(effects)) {
		switch rule := tool + "(" + pattern + ")"; {
		case pattern == "*":
		case effects[pattern] == "allow":
			allowed = append(allowed, rule)
		default:
			a.Without = append(a.Without, rule)
		}
	}
	switch {
	case tool == "*" && closed:
		a.Tools = []string{}
	case closed && len(allowed) > 0:
		if a.Tools == nil {
			a.Tools = []string{"*"}
		}
		a.Tools = append(a.Tools, allowed...)
	case closed && tool == "edit":
		a.Without = append(a.Without, "edit", "write")
	case closed:
		a.Without = append(a.Without, tool)
	case a.Tools != nil && effects["*"] == "allow":
		a.Tools = append(a.Tools, tool)
	}
}

// readCodexAgent gives a TOML file the shape of a Markdown one.
func readCodexAgent(fence, path string) (matter, string, error) {
	text, err := readWithin(fence, path)
	if err != nil {
		return nil, "", err
	}
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		return nil, "", fmt.Errorf("%s is left out: %w", path, err)
	}
	m := matter{}
	for key, value := range values {
		m[foldKey(key)] = field{key, value}
	}
	prompt, _ := m.take("developerinstructions").(string)
	return m, strings.TrimSpace(prompt), nil
}
