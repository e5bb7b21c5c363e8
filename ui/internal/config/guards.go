package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/sys"
	"github.com/cairn/cairn/ui/internal/textfile"
)

// ignoreLists name the files that other agents must not read, in gitignore's format.
var ignoreLists = strings.Fields(`.aiderignore .aiexclude .aiignore .augmentignore .claudeignore .clineignore .codeiumignore
	.continueignore .cursorignore .geminiignore .kilocodeignore .qwenignore .rooignore`)

// Guard is the deny and ask rules of one file. They only restrict, so they need no trust.
type Guard struct {
	Path      string
	Deny, Ask []string
	// Remarks are what cairn does otherwise than the file says.
	Remarks []string
	// inProject is set for a file that a command could have changed.
	inProject bool
}

// guardReader takes the rules out of the text of one kind of file.
type guardReader func(g *Guard, text string) error

// add fails for a rule about one of cairn's tools that cannot be held.
func (g *Guard) add(list *[]string, rule string) error {
	if NamesNoTool(rule) {
		g.Remarks = append(g.Remarks, "cairn has no tool for the rule "+rule)
		return nil
	}
	*list = append(*list, rule)
	return permit.CheckGuard(rule)
}

// toolNames are the tools that cairn has of its own, and ignore, which stands for those that read.
var toolNames = strings.Fields("read grep glob write edit bash job fetch web_search apply_patch task question todo_write todo_update mcp_search ignore")

// NamesNoTool reports whether a rule is about a tool that cairn never has.
func NamesNoTool(rule string) bool {
	rule, _, _ = strings.Cut(rule, permit.Unless)
	return !strings.HasPrefix(strings.TrimSpace(rule), "mcp_") && !slices.ContainsFunc(toolNames, func(tool string) bool { return permit.Names(rule, tool) })
}

// guardedFolders returns the project and the folders above it, short of the home folder and the root.
func (p Places) guardedFolders() []string {
	home, _ := filepath.EvalSymlinks(p.Home)
	dirs := []string{p.Project}
	for dir := filepath.Dir(p.Project); p.Project != home && dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// guardSearch gathers guards, and what kept any from being read.
type guardSearch struct {
	project string
	found   []Guard
	err     error
}

func (p Places) readGuards() ([]Guard, error) {
	s := guardSearch{project: p.Project}
	s.read("", filepath.Join(p.ClaudeDir(), "settings.json"), claudeGuards(p.ClaudeDir()))
	s.readOpenCode("", p.OpenCodeDir())
	s.readCodex("", p.CodexDir())
	for _, dir := range p.guardedFolders() {
		if dir != p.Project { // the project's own config is a layer
			s.read(dir, filepath.Join(dir, ".cairn", "config.toml"), ownGuards)
		}
		s.read(dir, filepath.Join(dir, ".claude", "settings.json"), claudeGuards("."))
		s.read(dir, filepath.Join(dir, ".claude", "settings.local.json"), claudeGuards("."))
		s.readOpenCode(dir, dir)
		s.readOpenCode(dir, filepath.Join(dir, ".opencode"))
		s.readCodex(dir, filepath.Join(dir, ".codex"))
		for _, name := range ignoreLists {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil {
				g := Guard{Path: path}
				s.keep(g.add(&g.Deny, "ignore("+path+")"), &g)
			}
		}
	}
	return s.found, s.err
}

func (s *guardSearch) readOpenCode(dir, folder string) {
	s.read(dir, filepath.Join(folder, "opencode.json"), openCodeGuards)
	s.read(dir, filepath.Join(folder, "opencode.jsonc"), openCodeGuards)
}

func (s *guardSearch) readCodex(dir, folder string) {
	names, _ := fs.Glob(os.DirFS(folder), "rules/*.rules") // the pattern is sound
	for _, name := range names {
		s.read(dir, filepath.Join(folder, name), codexGuards)
	}
}

// read takes a file whose paths start from dir, which is empty for one of the user's own.
func (s *guardSearch) read(dir, path string, take guardReader) {
	if slices.ContainsFunc(s.found, func(g Guard) bool { return g.Path == path }) {
		return
	}
	text, err := textfile.Read(path)
	if sys.IsMissing(err) || err == nil && strings.TrimSpace(text) == "" {
		return
	}
	g := Guard{Path: path, inProject: dir != ""}
	if err == nil {
		err = take(&g, text)
	}
	for _, rules := range [][]string{g.Deny, g.Ask} {
		for i := range rules {
			if dir != "" && dir != s.project {
				rules[i] = permit.From(dir, rules[i])
			}
		}
	}
	s.keep(err, &g)
}

func (s *guardSearch) keep(err error, g *Guard) {
	if err != nil {
		s.err = errors.Join(s.err, fmt.Errorf("%s may have deny rules, and cairn does not run without them: %s. Correct the file, or move it away",
			g.Path, strings.TrimPrefix(err.Error(), g.Path+": ")))
	} else if len(g.Deny)+len(g.Ask)+len(g.Remarks) > 0 {
		s.found = append(s.found, *g)
	}
}

// loadGuards returns the layer that the guards make.
func (c *Config) loadGuards() (layer Settings, err error) {
	if c.Guards, err = c.readGuards(); err != nil {
		return layer, err
	}
	var projectDeny []string
	for _, g := range c.Guards {
		layer.Deny = append(layer.Deny, g.Deny...)
		layer.Ask = append(layer.Ask, g.Ask...)
		if g.inProject {
			projectDeny = append(projectDeny, g.Deny...)
		}
	}
	lost, err := c.lostDeny(c.guardsDenyFile(), projectDeny, false)
	c.LostDeny = append(c.LostDeny, lost...)
	layer.Deny = append(layer.Deny, lost...)
	return layer, err
}

// guardsDenyFile is denyFile for the project's other files.
func (p Places) guardsDenyFile() string {
	return strings.TrimSuffix(p.perProject("trust"), ".json") + ".claude-deny.json"
}

func ownGuards(g *Guard, text string) error {
	settings, err := parse(g.Path, text)
	g.Deny, g.Ask = settings.Deny, settings.Ask
	return err
}

// claudeGuards reads a settings.json, in which a path with one leading slash may start from root.
func claudeGuards(root string) guardReader {
	return func(g *Guard, text string) error {
		var content struct{ Permissions struct{ Ask, Deny []string } }
		err := decodeJSON(plainJSON(text), &content)
		take := func(list *[]string, rules []string) {
			for _, rule := range rules {
				err = errors.Join(err, g.add(list, rule))
				if other := anchored(rule, root); other != rule && root != "." {
					*list = append(*list, other)
				}
			}
		}
		take(&g.Ask, content.Permissions.Ask)
		take(&g.Deny, content.Permissions.Deny)
		return err
	}
}

// plainJSON blanks comments and last commas. Text with other faults stays as it is, for the decoder to explain.
func plainJSON(text string) []byte {
	if plain, err := hujson.Standardize([]byte(text + "\n")); err == nil {
		return plain
	}
	return []byte(text)
}
