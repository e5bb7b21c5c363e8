package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// OtherSettings names the settings files of other agents that exist, and that cairn does not read.
func (p Places) OtherSettings() (remarks []string) {
	name := func(agent string, dirs []string, names ...string) {
		for _, dir := range dirs {
			for _, name := range names {
				if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
					remarks = append(remarks, fmt.Sprintf("%s: cairn does not read %s", filepath.Join(dir, name), agent))
				}
			}
		}
	}
	name("Codex's servers or hooks", []string{p.CodexDir(), filepath.Join(p.Project, ".codex")}, "config.toml", "hooks.json")
	name("OpenCode's servers or plugins", []string{p.OpenCodeDir(), p.Project, filepath.Join(p.Project, ".opencode")}, "opencode.json", "opencode.jsonc")
	name("Claude Code's plugins", []string{p.ClaudeDir()}, "plugins/installed_plugins.json")
	return remarks
}
