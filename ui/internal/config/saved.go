package config

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/sys"
)

const maxPrompts, maxPromptBytes = 500, 16 << 10

const lockPatience = 3 * time.Second

func (p Places) modelFile() string { return filepath.Join(p.StateDir, "model.json") }

// keysFile is beside the config because the sandbox hides that folder.
func (p Places) keysFile() string { return filepath.Join(p.ConfigDir, "keys.json") }

func (p Places) perProject(kind string) string {
	return filepath.Join(p.StateDir, kind, digest(p.Project)+".json")
}

// Guarded returns the folders that decide what may run, and those of conversations, which commands must not reach.
func (p Places) Guarded() []string {
	return []string{p.ConfigDir, filepath.Dir(p.perProject("rules")), filepath.Dir(p.perProject("trust")),
		filepath.Dir(p.perProject("prompts")), filepath.Join(p.StateDir, "projects")}
}

// CopiesDir returns the folder of the copies of projects.
func (p Places) CopiesDir() string { return filepath.Join(p.StateDir, "copies") }

// OutputDir returns the folder of long results and the logs of jobs.
func (p Places) OutputDir() string { return filepath.Join(p.StateDir, "output") }

func digest(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }

// Trust lets file count for this folder for as long as its text stays the same.
func (p Places) Trust(file ProjectFile) error {
	return remember(p.perProject("trust"), digest(file.Text))
}

func (p Places) grantsFile() string {
	return strings.TrimSuffix(p.perProject("trust"), ".json") + ".granted.json"
}

// Grant adds to [Config.Granted].
func (p Places) Grant(wishes ...string) error {
	return update(p.grantsFile(), func(granted []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(granted, wishes...))))
	})
}

// denyFile holds the deny rules that the project's config has had, where no sandboxed command can write.
func (p Places) denyFile() string {
	return strings.TrimSuffix(p.perProject("trust"), ".json") + ".deny.json"
}

// lostDeny notes the project's deny rules, and returns those that it had before and has no more.
// A command may have removed them, so only a trusted config makes them go.
func (p Places) lostDeny(file string, now []string, trusted bool) (lost []string, err error) {
	var before []string
	if err := recall(file, &before); err != nil {
		return nil, err
	}
	if !trusted {
		lost = slices.DeleteFunc(slices.Clone(before), func(rule string) bool { return slices.Contains(now, rule) })
	}
	if all := slices.Concat(now, lost); !slices.Equal(all, before) {
		_ = remember(file, all) // storing the conversation meets the same error, and reports it
	}
	return lost, nil
}

// ForgetDeny lets go of the deny rules that the project's settings once had.
func (p Places) ForgetDeny() error {
	for _, file := range []string{p.denyFile(), p.guardsDenyFile()} {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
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
	return update(p.perProject("rules"), func(rules []string) []string {
		rules = slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(add, rule) || slices.Contains(remove, rule) })
		return append(rules, add...)
	})
}

// Prompts returns what was typed in this project, oldest first.
func (p Places) Prompts() (prompts []string, err error) {
	err = recall(p.perProject("prompts"), &prompts)
	return prompts, err
}

// SavePrompt adds to Prompts, unless the prompt is huge.
func (p Places) SavePrompt(prompt string) error {
	if len(prompt) > maxPromptBytes {
		return nil
	}
	return update(p.perProject("prompts"), func(prompts []string) []string {
		prompts = slices.Compact(append(prompts, prompt))
		return prompts[max(0, len(prompts)-maxPrompts):]
	})
}

// ForgetPrompts removes these from Prompts.
func (p Places) ForgetPrompts(gone []string) error {
	return update(p.perProject("prompts"), func(prompts []string) []string {
		return slices.DeleteFunc(prompts, func(prompt string) bool {
			typed := strings.TrimSpace(prompt)
			return slices.ContainsFunc(gone, func(sent string) bool { return strings.HasPrefix(sent+"\n", typed+"\n") }) // a hook may have added to it
		})
	})
}

// SaveModel makes name the model for when nothing else names one.
func (p Places) SaveModel(name string) error { return remember(p.modelFile(), name) }

// update changes a stored value with its folder locked, so that no other process's change is lost.
func update[T any](path string, change func(T) T) error {
	unlock, err := lockFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	var value T
	if err := recall(path, &value); err != nil {
		return err
	}
	return remember(path, change(value))
}

func lockFolder(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// A process that was stopped while it held the lock must not hang this one.
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	if unlock, err = sys.LockFolder(ctx, dir); errors.Is(err, context.DeadlineExceeded) {
		return func() {}, nil
	}
	return unlock, err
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
	return sys.Replace(path, append(data, '\n'))
}
