package guide

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/tools/sys"
)

// Rules is one AGENTS.md, a file like it, or a file that one of those imports.
type Rules struct {
	Path, Text string
	// Globs, if there are any, are the absolute patterns of the only files that it is for.
	Globs []string
}

func (r Rules) String() string { return fmt.Sprintf("Rules from %s:\n%s", r.Path, r.Text) }

func (g *Guide) loadRules() {
	p := g.places
	for _, dir := range []string{p.ConfigDir, p.CodexDir(), p.OpenCodeDir(), p.ClaudeDir()} {
		if filepath.IsAbs(dir) && isDir(dir) {
			g.loadMain(dir, "")
		}
	}
	g.loadRulesFolder(filepath.Join(p.ClaudeDir(), "rules"), p.Project, "")
	var above []string
	for dir := g.repository; dir != p.Home && within(p.Home, dir); {
		dir = filepath.Dir(dir)
		above = slices.Insert(above, 0, dir)
	}
	for _, dir := range above { // Claude Code looks above the repository too
		g.loadFile(filepath.Join(dir, "CLAUDE.md"), dir)
	}
	for _, dir := range g.dirs {
		g.loadFolder(dir)
	}
}

func (g *Guide) loadFolder(dir string) {
	g.loadMain(dir, g.repository)
	if dir != g.places.Home {
		g.loadFile(filepath.Join(dir, ".claude", "CLAUDE.md"), g.repository)
		g.loadRulesFolder(filepath.Join(dir, ".claude", "rules"), dir, g.repository)
		g.loadCursorRules(dir)
	}
	g.loadFile(filepath.Join(dir, "CLAUDE.local.md"), g.repository)
}

// loadMain takes a folder's AGENTS.md. A CLAUDE.md beside it is mostly a copy for another agent, so
// that counts only if one of the two imports the other.
func (g *Guide) loadMain(dir, fence string) {
	agents, claude := filepath.Join(dir, "AGENTS.md"), filepath.Join(dir, "CLAUDE.md")
	before := len(g.Rules)
	if !g.loadFile(filepath.Join(dir, "AGENTS.override.md"), fence) {
		g.loadFile(agents, fence)
	} else if _, err := os.Stat(agents); err == nil {
		g.remark(agents, "AGENTS.override.md takes its place")
	}
	if len(g.Rules) == before {
		g.loadFile(claude, fence)
		return
	}
	text, err := readWithin(fence, claude)
	switch text = strings.TrimSpace(text); {
	case sys.IsMissing(err), err == nil && (text == "" || text == "AGENTS.md" || g.has(text)):
	case slices.ContainsFunc(importsIn(text), func(name string) bool { return filepath.Clean(name) == "AGENTS.md" }):
		g.loadFile(claude, fence)
	default:
		g.note(fmt.Errorf("%s is left out, since there is an AGENTS.md beside it. To use both, put the line @AGENTS.md in it", claude))
	}
}

// loadFile reports whether the file was there, and had something to say.
func (g *Guide) loadFile(path, fence string) bool {
	text, err := readWithin(fence, path)
	if !sys.IsMissing(err) {
		g.note(err)
	}
	text = strings.TrimSpace(text)
	g.add(Rules{Path: path, Text: text}, fence, 0)
	return text != ""
}

// loadRulesFolder takes every Markdown file. Those that name paths, from base, wait for such a file to be touched.
func (g *Guide) loadRulesFolder(root, base, fence string) {
	for _, path := range g.find(root, "") {
		if !isMarkdown(path) {
			continue
		}
		m, body, err := readMarkdown(fence, path)
		g.note(err)
		g.add(Rules{Path: path, Text: body, Globs: g.absolute(slices.Concat(m.list("paths"), m.list("globs")), base, path)}, fence, 0)
	}
}

// absolute makes the globs of the rules at path start from base.
func (g *Guide) absolute(globs []string, base, path string) (all []string) {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			g.note(fmt.Errorf("%s: %.80s is not a glob, so these rules count for every file", path, glob))
			return nil
		}
		if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
			glob = "**/" + glob
		}
		all = append(all, filepath.Join(escapeGlob(base), glob))
	}
	return all
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(path)
}

// has goes by the text, since people link or copy one file to each agent's place.
func (g *Guide) has(text string) bool {
	return slices.ContainsFunc(g.Rules, func(r Rules) bool { return r.Text == text })
}

func (g *Guide) add(rules Rules, fence string, depth int) {
	isCopy := func(r Rules) bool { return r.Text == rules.Text && slices.Equal(r.Globs, rules.Globs) }
	switch {
	case rules.Text == "" || g.has(rules.Text) || slices.ContainsFunc(g.Scoped, isCopy):
		return
	case rules.Globs == nil:
		g.Rules = append(g.Rules, rules)
	default:
		g.Scoped = append(g.Scoped, rules)
	}
	g.followImports(rules, fence, depth)
}

// RulesFor returns the rules that begin to count when a file or a folder of the project is touched:
// those of the folders that lead to it, and those whose globs it fits. path is relative to the project.
func (g Guide) RulesFor(path string) (rules []Rules, problems []error) {
	always := len(g.Rules)
	g.Rules, g.Scoped, g.Problems, g.Remarks, g.Untrusted = slices.Clip(g.Rules), slices.Clip(g.Scoped), nil, nil, nil
	g.importing, g.cursorSkills = importing{}, nil
	full := g.places.Project
	for name := range strings.SplitSeq(path, "/") {
		full = filepath.Join(full, name)
		if name == ".claude" {
			full = filepath.Join(g.places.Project, path)
			break
		}
		if isDir(full) {
			g.loadFolder(full)
		}
	}
	rules = g.Rules[always:]
	for _, scoped := range g.Scoped {
		if slices.ContainsFunc(scoped.Globs, func(glob string) bool {
			return doublestar.MatchUnvalidated(glob, full) || doublestar.MatchUnvalidated(glob+"/**", full)
		}) {
			rules = append(rules, scoped)
		}
	}
	return rules, g.Problems
}
