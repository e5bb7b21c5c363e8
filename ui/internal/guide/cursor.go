package guide

import (
	"path/filepath"
	"strings"
)

// loadCursorRules takes a folder's rules for Cursor. One that neither always applies nor names
// files is chosen by its description or by the user, and so is a skill.
func (g *Guide) loadCursorRules(dir string) {
	g.loadFile(filepath.Join(dir, ".cursorrules"), g.repository)
	root := filepath.Join(dir, ".cursor", "rules")
	for _, path := range g.find(root, "") {
		if !isMarkdown(path) && !strings.EqualFold(filepath.Ext(path), ".mdc") {
			continue
		}
		m, body, err := readMarkdown(g.repository, path)
		always, globs, description := m.flag("alwaysapply", false, false), m.list("globs"), m.text("description")
		switch name := nameOf(root, path); {
		case err != nil:
			g.note(err)
		case always:
			g.add(Rules{Path: path, Text: body}, g.repository, 0)
		case len(globs) > 0:
			g.add(Rules{Path: path, Text: body, Globs: g.absolute(globs, dir, path)}, g.repository, 0)
		default:
			g.cursorSkills = append(g.cursorSkills, Prompt{Name: name, Description: description, Path: path, Body: body,
				Manual: description == "", isSkill: true, aliases: []string{name}})
		}
	}
}

// addCursorSkills goes after the other skills, whose names come first.
func (g *Guide) addCursorSkills() {
	for _, p := range g.cursorSkills {
		if other, taken := g.Skill(p.Name); taken {
			g.remark(p.Path, "its name is taken by "+other.Path)
		} else {
			g.Skills = append(g.Skills, p)
		}
	}
}
