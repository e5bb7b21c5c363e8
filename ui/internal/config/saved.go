package config

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

const maxPrompts, maxPromptBytes = 500, 16 << 10

func (p Places) modelFile() string { return filepath.Join(p.StateDir, "model.json") }

// keysFile is beside the config because the sandbox hides that folder.
func (p Places) keysFile() string { return filepath.Join(p.ConfigDir, "keys.json") }

func (p Places) perProject(kind string) string {
	return filepath.Join(p.StateDir, kind, digest(p.Project)+".json")
}

// Guarded returns the folders that decide what may run, which commands must not reach.
func (p Places) Guarded() []string {
	return []string{p.ConfigDir, filepath.Dir(p.perProject("rules")), filepath.Dir(p.perProject("trust"))}
}

func digest(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }

// Trust lets file count for this folder for as long as its text stays the same.
func (p Places) Trust(file ProjectFile) error {
	return remember(p.perProject("trust"), digest(file.Text))
}

func (p Places) trusts(file ProjectFile) bool {
	var trusted string
	return recall(p.perProject("trust"), &trusted) == nil && trusted == digest(file.Text)
}

// SavedRules returns the allow rules that were saved for this project.
func (p Places) SavedRules() (rules []string, err error) {
	err = recall(p.perProject("rules"), &rules)
	return rules, err
}

// ChangeRules adds and removes saved rules.
func (p Places) ChangeRules(add, remove []string) error {
	rules, err := p.SavedRules()
	if err != nil {
		return err
	}
	rules = slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(add, rule) || slices.Contains(remove, rule) })
	return remember(p.perProject("rules"), append(rules, add...))
}

// Prompts returns what was typed in this project, oldest first.
func (p Places) Prompts() (prompts []string, err error) {
	err = recall(p.perProject("prompts"), &prompts)
	return prompts, err
}

// SavePrompt adds to Prompts, unless the prompt is huge.
func (p Places) SavePrompt(prompt string) error {
	prompts, err := p.Prompts()
	if err != nil || len(prompt) > maxPromptBytes {
		return err
	}
	prompts = slices.Compact(append(prompts, prompt))
	return remember(p.perProject("prompts"), prompts[max(0, len(prompts)-maxPrompts):])
}

// SaveModel makes name the model for when nothing else names one.
func (p Places) SaveModel(name string) error { return remember(p.modelFile(), name) }

// WithKey returns c with a key that stands in for the environment variable.
func (c Config) WithKey(variable, key string) Config {
	keys := map[string]string{}
	maps.Copy(keys, c.keys)
	keys[variable], c.keys = key, keys
	return c
}

// SaveKeys stores the keys given to WithKey.
func (c Config) SaveKeys() error {
	if len(c.keys) == 0 {
		return nil
	}
	return remember(c.keysFile(), c.keys)
}

func recall(path string, value any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

func remember(path string, value any) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
