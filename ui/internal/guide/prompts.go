package guide

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/permit"
)

// Prompt is a skill or a command: Markdown, with a name and a description in its front matter.
type Prompt struct {
	Name, Description string
	Path, Body        string
	// Manual keeps a skill from the model until the user types it.
	Manual bool
	// Allow are rules for the run that it starts, and Deny is what that run may not do.
	Allow, Deny []string
	// Fork hands it to a subagent: the one that Agent names, if any.
	Fork  bool
	Agent string
	// Served is set for the prompt of an MCP server, which has its text.
	Served *mcp.Prompt
	Unused Unused

	isSkill bool
	// hidden keeps a skill from being typed.
	hidden bool
	// aliases are its other names. The first is listed too, if it is a skill's folder.
	aliases []string
	// parameters name the words that it is given, in order.
	parameters []string
}

// Prompts lists what the user can type after a slash: the commands, the skills, and the prompts of MCP servers.
func (g Guide) Prompts() (all []Prompt) {
	for _, p := range slices.Concat(g.Commands, g.Skills) {
		if p.hidden {
			continue
		}
		all = append(all, p)
		if p.isSkill && p.aliases[0] != p.Name {
			p.Name = p.aliases[0]
			all = append(all, p)
		}
	}
	if g.Served != nil {
		all = append(all, g.Served()...)
	}
	return all
}

// Typed returns the command that text such as "/review a.go" names, and the rest of the text.
func (g Guide) Typed(text string) (p Prompt, arguments string, found bool) {
	word, isCommand := strings.CutPrefix(text, "/")
	if !isCommand {
		return p, "", false
	}
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word, arguments = word[:end], strings.TrimSpace(word[end:])
	}
	all := g.Prompts()
	i := slices.IndexFunc(all, func(p Prompt) bool { return p.Name == word })
	if i < 0 {
		i = slices.IndexFunc(all, func(p Prompt) bool { return slices.Contains(p.aliases, word) })
	}
	if i < 0 {
		return p, "", false
	}
	return all[i], arguments, true
}

// Skill finds a skill by its name or its folder's.
func (g Guide) Skill(name string) (Prompt, bool) {
	i := slices.IndexFunc(g.Skills, func(p Prompt) bool { return p.Name == name || slices.Contains(p.aliases, name) })
	if i < 0 {
		return Prompt{}, false
	}
	return g.Skills[i], true
}

func (g *Guide) loadSkills(f folder) {
	for _, root := range []string{filepath.Join(f.path, "skills"), filepath.Join(f.path, "skill")} {
		for _, path := range g.find(root, "SKILL.md") {
			dir := filepath.Dir(path)
			p := Prompt{Path: path, Name: oneWord(filepath.Base(dir)), isSkill: true}
			p.aliases = []string{p.Name, nameOf(root, dir+".md")}
			p.Manual = !invitesModel(f.fence, dir)
			g.Skills = g.addPrompt(g.Skills, p, f.fence)
		}
		loose, _ := filepath.Glob(filepath.Join(escapeGlob(root), "*.md")) // the pattern is sound
		for _, path := range loose {
			if !among("skill.md readme.md", strings.ToLower(filepath.Base(path))) {
				g.remark(path, "a skill is a folder with a SKILL.md in it")
			}
		}
	}
}

// invitesModel reads Codex's way of making a skill manual.
func invitesModel(fence, dir string) bool {
	var settings struct {
		Policy struct {
			Implicit *bool `yaml:"allow_implicit_invocation"`
		}
	}
	text, err := readWithin(fence, filepath.Join(dir, "agents", "openai.yaml"))
	return err != nil || yaml.Unmarshal([]byte(text), &settings) != nil || settings.Policy.Implicit == nil || *settings.Policy.Implicit
}

func (g *Guide) loadCommands(f folder) {
	roots := []string{filepath.Join(f.path, "commands"), filepath.Join(f.path, "command")}
	if f.path == g.places.CodexDir() || filepath.Base(f.path) == ".codex" {
		roots = append(roots, filepath.Join(f.path, "prompts"))
	}
	for _, root := range roots {
		for _, path := range g.find(root, "") {
			if !isMarkdown(path) {
				continue
			}
			p := Prompt{Path: path, Name: nameOf(root, path)}
			p.aliases = []string{p.Name, strings.ReplaceAll(p.Name, ":", "/"), nameOf(filepath.Dir(path), path), filepath.Base(root) + ":" + p.Name}
			g.Commands = g.addPrompt(g.Commands, p, f.fence)
		}
	}
}

func (g *Guide) addPrompt(prompts []Prompt, p Prompt, fence string) []Prompt {
	m, body, err := readMarkdown(fence, p.Path)
	if err != nil {
		g.note(err)
		return prompts
	}
	// A name with spaces is a title. The name of a command in a subfolder says which that is.
	if name := m.text("name"); name != "" && !strings.Contains(name, " ") && !strings.Contains(p.Name, ":") {
		p.Name = strings.TrimPrefix(name, "/")
	} else if name != "" {
		p.aliases = append(p.aliases, oneWord(name))
	}
	if i := slices.IndexFunc(prompts, func(other Prompt) bool { return other.Name == p.Name }); i >= 0 {
		if prompts[i].Body != body {
			g.remark(p.Path, "its name is taken by "+prompts[i].Path)
		}
		return prompts
	}
	p.Body, p.Description = body, m.describe(body)
	if hint := m.text("argumenthint"); hint != "" && !p.isSkill {
		p.Description += " " + hint
	}
	p.parameters = m.list("arguments")
	p.Manual = m.flag("disablemodelinvocation", false, true) || p.Manual
	p.hidden = !m.flag("userinvocable", true, true)
	p.Agent = m.text("agent")
	context := m.text("context")
	subtask := m.flag("subtask", false, false)
	if p.Agent == "build" { // OpenCode's name for the lead
		p.Agent = ""
	}
	p.Fork = context == "fork" || subtask || p.Agent != "" && !p.isSkill
	if m["model"].value == "inherit" {
		m.take("model")
	}
	p.Deny = m.list("disallowedtools")
	for _, rule := range p.Deny {
		if err := permit.CheckRule(rule); err != nil {
			g.note(fmt.Errorf("%s is left out: %w", p.Path, err))
			return prompts
		}
	}
	p.Allow, p.Unused = g.allowed(p.Path, m.list("allowedtools"), fence)
	p.Unused = append(p.Unused, m.unused()...)
	g.noteUnused(p.Path, p.Unused)
	return append(prompts, p)
}

// allowed keeps the rules that cairn understands. Those of a project count once the user trusts them.
func (g *Guide) allowed(path string, rules []string, fence string) (usable []string, unused Unused) {
	for _, rule := range rules {
		if permit.CheckRule(rule) == nil {
			usable = append(usable, rule)
		} else {
			unused = append(unused, "allowed tool "+rule)
		}
	}
	if relative, _ := filepath.Rel(fence, path); len(usable) > 0 && fence != "" &&
		!g.trusts(fmt.Sprintf("let %s use %s", cmp.Or(relative, path), strings.Join(usable, ", "))) {
		return nil, append(unused, "allowed-tools (until you run cairn trust)")
	}
	return usable, unused
}
