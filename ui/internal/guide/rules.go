// Package guide finds what people write to guide an agent: AGENTS.md files, skills and commands.
package guide

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/textfile"
)

// Guide is all that applies to a project from the start.
type Guide struct {
	// Rules is the user's AGENTS.md, then those from the repository's root down to the project.
	Rules    []Rules
	Skills   []Prompt
	Commands []Prompt
	// Problems are the files that could not be used.
	Problems []error

	repository string
}

// Rules is one AGENTS.md.
type Rules struct{ Path, Text string }

func (r Rules) String() string { return fmt.Sprintf("Rules from %s:\n%s", r.Path, r.Text) }

// Load reads the guide for a project.
func Load(places config.Places) Guide {
	dirs := fromRepositoryRoot(places.Project)
	g := Guide{repository: dirs[0]}
	keep := func(rules Rules, err error) {
		if g.note(err); rules.Text != "" {
			g.Rules = append(g.Rules, rules)
		}
	}
	keep(rulesIn(places.ConfigDir, ""))
	for _, dir := range dirs {
		keep(g.RulesIn(dir))
	}
	g.loadPrompts(places)
	return g
}

// RulesIn reads the AGENTS.md of a folder in the repository, or else its CLAUDE.md.
func (g Guide) RulesIn(dir string) (Rules, error) { return rulesIn(dir, g.repository) }

func rulesIn(dir, fence string) (Rules, error) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		path := filepath.Join(dir, name)
		if text, err := readWithin(fence, path); !errors.Is(err, fs.ErrNotExist) {
			return Rules{path, strings.TrimSpace(text)}, err
		}
	}
	return Rules{}, nil
}

// readWithin refuses a link that leaves fence, or that leads to anything but Markdown, by which
// a cloned project could send a private file to the model. The user's own files have no fence.
func readWithin(fence, path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if relative, _ := filepath.Rel(fence, target); fence != "" && (!filepath.IsLocal(relative) || filepath.Ext(target) != ".md") {
		return "", fmt.Errorf("%s is left out: it links to something other than a Markdown file of this repository", path)
	}
	text, err := textfile.Read(target)
	return strings.ReplaceAll(text, "\r\n", "\n"), err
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

func (g *Guide) note(err error) {
	if err != nil {
		g.Problems = append(g.Problems, err)
	}
}
