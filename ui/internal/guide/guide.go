// Package guide finds what people write to guide an agent, for cairn or for another one: rules,
// skills, commands and named subagents.
package guide

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/config"
)

// Guide is all that applies to a project from the start.
type Guide struct {
	// Rules are the user's own, then those from the repository's root down to the project.
	Rules []Rules
	// Scoped are the rules that wait for a certain file to be touched.
	Scoped   []Rules
	Skills   []Prompt
	Commands []Prompt
	Agents   []Agent
	// Problems are the files and the guards that could not be used. The user hears of them at the start.
	Problems []error
	// Remarks are what else was left out. cairn doctor lists them.
	Remarks []Remark
	// Untrusted is what the project's files ask for and may not have yet, each in words that follow "It wants to".
	Untrusted []string
	// Served, if set, returns the prompts of MCP servers.
	Served func() []Prompt

	places        config.Places
	deny, granted []string
	repository    string
	// dirs lead from the repository's root down to the project.
	dirs      []string
	importing importing
	// cursorSkills are found with the rules, and wait for the other skills.
	cursorSkills []Prompt
}

// Remark says what of a file is not used.
type Remark struct{ Path, Text string }

// Load reads the guide for a project.
func Load(cfg config.Config) Guide {
	dirs := fromRepositoryRoot(cfg.Project)
	g := Guide{places: cfg.Places, deny: cfg.Deny, granted: cfg.Granted, repository: dirs[0], dirs: dirs}
	g.loadRules()
	for _, f := range g.folders() {
		g.loadSkills(f)
		g.loadCommands(f)
		g.loadAgents(f)
	}
	g.addCursorSkills()
	g.addExplorer()
	return g
}

func fromRepositoryRoot(project string) []string {
	for dirs := []string{project}; ; dirs = slices.Insert(dirs, 0, filepath.Dir(dirs[0])) {
		if _, err := os.Lstat(filepath.Join(dirs[0], ".git")); err == nil {
			return dirs
		}
		if dirs[0] == filepath.Dir(dirs[0]) {
			return []string{project}
		}
	}
}

// trusts reports whether the user has granted a wish of the project's, and notes it if not.
func (g *Guide) trusts(wish string) bool {
	granted := slices.Contains(g.granted, wish)
	if !granted && !slices.Contains(g.Untrusted, wish) {
		g.Untrusted = append(g.Untrusted, wish)
	}
	return granted
}

func (g *Guide) note(err error) {
	if err != nil {
		g.Problems = append(g.Problems, err)
	}
}

func (g *Guide) remark(path, text string) { g.Remarks = append(g.Remarks, Remark{path, text}) }

// Unused are the fields of a file's front matter that cairn cannot act on.
type Unused []string

func (u Unused) String() string { return "cairn does not use its " + strings.Join(u, ", ") }
