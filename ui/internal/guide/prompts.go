package guide

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/ui/internal/config"
)

// Prompt is a skill or a command: Markdown, with a name and a description in its front matter.
type Prompt struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Path, Body  string `yaml:"-"`
}

// Expand returns the body with the user's arguments in place of $ARGUMENTS, or else after it.
func (p Prompt) Expand(arguments string) string {
	if strings.Contains(p.Body, "$ARGUMENTS") {
		return strings.ReplaceAll(p.Body, "$ARGUMENTS", arguments)
	}
	return strings.TrimSpace(p.Body + "\n\n" + arguments)
}

// Prompts lists the commands, and then the skills.
func (g Guide) Prompts() []Prompt { return slices.Concat(g.Commands, g.Skills) }

// Expand returns the text that a prompt such as "/review a.go" stands for, or else the prompt itself.
func (g Guide) Expand(prompt string) string {
	if !strings.HasPrefix(prompt, "/") {
		return prompt
	}
	word := strings.Fields(prompt)[0]
	for _, p := range g.Prompts() {
		if word == "/"+p.Name {
			return p.Expand(strings.TrimSpace(prompt[len(word):]))
		}
	}
	return prompt
}

// loadPrompts reads the project's first, so that its names win.
func (g *Guide) loadPrompts(places config.Places) {
	for _, base := range slices.Compact([]string{places.Project, g.repository, places.Home}) {
		fence, commands := g.repository, filepath.Join(base, ".cairn", "commands")
		if base == places.Home {
			fence, commands = "", filepath.Join(places.ConfigDir, "commands")
		}
		for _, dir := range []string{".agents", ".claude"} {
			g.Skills = g.collect(g.Skills, fence, filepath.Join(base, dir, "skills"), "SKILL.md")
		}
		for _, dir := range []string{commands, filepath.Join(base, ".claude", "commands")} {
			g.Commands = g.collect(g.Commands, fence, dir, "")
		}
	}
}

// collect adds the Markdown files in dir, or with inner the file of that name in each of its folders.
func (g *Guide) collect(prompts []Prompt, fence, dir, inner string) []Prompt {
	entries, _ := os.ReadDir(dir) // most of these folders do not exist
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name(), inner)
		if filepath.Ext(path) != ".md" {
			continue
		}
		prompt, err := readPrompt(fence, path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		prompt.Name = cmp.Or(prompt.Name, strings.TrimSuffix(entry.Name(), ".md"))
		if g.note(err); err == nil && !slices.ContainsFunc(prompts, func(p Prompt) bool { return p.Name == prompt.Name }) {
			prompts = append(prompts, prompt)
		}
	}
	return prompts
}

func readPrompt(fence, path string) (Prompt, error) {
	text, err := readWithin(fence, path)
	if err != nil {
		return Prompt{}, err
	}
	prompt := Prompt{Path: path, Body: strings.TrimSpace(text)}
	if matter, body, closed := strings.Cut(prompt.Body, "\n---"); closed && strings.HasPrefix(matter, "---") {
		if err := yaml.Unmarshal([]byte(matter), &prompt); err != nil {
			return prompt, fmt.Errorf("%s: its front matter: %w", path, err)
		}
		prompt.Body = strings.TrimSpace(body)
	}
	firstLine, _, _ := strings.Cut(prompt.Body, "\n")
	prompt.Description = fmt.Sprintf("%.1024s", strings.Join(strings.Fields(cmp.Or(prompt.Description, firstLine)), " "))
	return prompt, nil
}
