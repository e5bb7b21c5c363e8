// Package config merges files, the environment and flags into plain data, and keeps what the user
// chose on screen: trust, saved rules, keys and the model.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/tools/sys"
	"github.com/cairn/cairn/ui/internal/textfile"
)

// Places is where cairn works and keeps things. Project is a real path, with no links in it.
type Places struct {
	Project, Home, ConfigDir, StateDir string
	// Dirs are the folders that count as part of the project. Load sets them.
	Dirs []string
}

// Config is everything that a run is set up with.
type Config struct {
	Settings
	Places
	NoSandbox bool
	// Attempts is how many times a prompt is worked on at once, if more than once.
	Attempts int
	// Untrusted is the project's config while only its deny rules count.
	Untrusted *ProjectFile
	// LostDeny are deny rules that have gone from the project's config, and that still hold.
	LostDeny []string
	// Granted is what the user has let the project's rules and commands do.
	Granted []string
	// Guards are the other files, of any agent, whose deny and ask rules count.
	Guards []Guard
	// Claude are the files of Claude Code's that claude_settings has brought in.
	Claude []ClaudeFile
	// ClaudeUnused are the paths of those that wait for claude_settings to be set.
	ClaudeUnused []string
	// Trusted is the path of the project's config, if all of it counts.
	Trusted string
	// ServerFiles gives the file that each MCP server is from.
	ServerFiles map[string]string

	keys map[string]string
	// relay has the variables with which Claude Code's settings lead to a relay, if they count.
	relay map[string]string
	// claudeEnv is the env of Claude Code's settings.
	claudeEnv map[string]string
	// newProviders are the names of those that were set up on screen in this process.
	newProviders []string
	// newKeys are the variables whose keys were given in this process.
	newKeys []string
}

// ProjectFile is a project's own config, as it was read.
type ProjectFile struct{ Path, Text string }

// Locate finds the places for the working directory.
func Locate() (Places, error) {
	project, err := os.Getwd()
	if err != nil {
		return Places{}, fmt.Errorf("finding the current folder: %w", err)
	}
	return LocateAt(project)
}

// LocateAt finds the places for the project at an absolute path.
func LocateAt(folder string) (Places, error) {
	project, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return Places{}, fmt.Errorf("finding the project's folder: %w", err)
	}
	home, _ := os.UserHomeDir() // the XDG variables can stand in for it
	xdg := func(variable, fallback string) string {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "cairn")
		}
		return filepath.Join(home, fallback, "cairn")
	}
	p := Places{Project: project, Home: home, ConfigDir: xdg("XDG_CONFIG_HOME", ".config"), StateDir: xdg("XDG_STATE_HOME", ".local/state")}
	if !filepath.IsAbs(p.ConfigDir) || !filepath.IsAbs(p.StateDir) {
		return p, errors.New("set HOME, or XDG_CONFIG_HOME and XDG_STATE_HOME, so that cairn has somewhere to keep conversations")
	}
	return p, nil
}

// ShortProject returns the project's path, with ~ for the home folder.
func (p Places) ShortProject() string {
	if relative, err := filepath.Rel(p.Home, p.Project); err == nil && filepath.IsLocal(relative) {
		return filepath.Join("~", relative)
	}
	return p.Project
}

// UserFile returns the path of the user's own config.
func (p Places) UserFile() string { return filepath.Join(p.ConfigDir, "config.toml") }

// ClaudeDir returns the folder of the user's files for Claude Code.
func (p Places) ClaudeDir() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(p.Home, ".claude"))
}

// CodexDir returns the folder of the user's files for Codex.
func (p Places) CodexDir() string {
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(p.Home, ".codex"))
}

// OpenCodeDir returns the folder of the user's files for OpenCode.
func (p Places) OpenCodeDir() string { return filepath.Join(filepath.Dir(p.ConfigDir), "opencode") }

// Load merges, lowest first: the model last chosen on screen, other files' guards, Claude Code's files, the user's file,
// the project's file, the environment, and flags.
func Load(places Places, flags Settings) (Config, error) { return load(places, flags, false) }

// LoadAsTrusted shows what there would be to trust: Untrusted is the project's config, trusted or
// not, and Claude has the files that its claude_settings would bring in.
func LoadAsTrusted(places Places) (Config, error) { return load(places, Settings{}, true) }

func load(places Places, flags Settings, review bool) (Config, error) {
	c := Config{Settings: defaults(), Places: places, ServerFiles: map[string]string{}}
	var saved map[string]savedProvider
	if err := errors.Join(recall(places.modelFile(), &c.Model), recall(places.keysFile(), &c.keys), recall(places.grantsFile(), &c.Granted),
		recall(places.providersFile(), &saved)); err != nil {
		return c, err
	}
	user, _, err := readLayer(places.UserFile())
	if err != nil {
		return c, err
	}
	project, file, err := readLayer(places.projectFile())
	if err != nil {
		return c, err
	}
	switch {
	case file == nil:
	case review:
		project, c.Untrusted = Settings{Deny: project.Deny, ClaudeSettings: project.ClaudeSettings}, file
	case places.trusts(*file):
		c.Trusted = file.Path
	default:
		project, c.Untrusted = Settings{Deny: project.Deny, Ask: project.Ask}, file
	}
	if c.LostDeny, err = places.lostDeny(places.denyFile(), project.Deny, file != nil && c.Untrusted == nil); err != nil {
		return c, err
	}
	project.Deny = append(project.Deny, c.LostDeny...)
	env := Settings{Model: os.Getenv("CAIRN_MODEL"), Effort: os.Getenv("CAIRN_EFFORT"), Mode: os.Getenv("CAIRN_MODE")}
	if err := errors.Join(env.check(), flags.check()); err != nil {
		return c, err
	}
	guards, err := c.loadGuards()
	if err != nil {
		return c, err
	}
	claude, err := c.loadClaude(cmp.Or(project.ClaudeSettings, user.ClaudeSettings))
	if err != nil {
		return c, err
	}
	c.noteServers(places.UserFile(), user)
	c.noteServers(c.Trusted, project)
	for name, p := range saved {
		c.Providers[name] = p.provider()
	}
	for _, layer := range []Settings{guards, claude, user, project, env, flags} {
		c.overlay(layer)
	}
	WithholdKeys(c.Providers)
	c.takeRelay()
	if err := cmp.Or(c.checkFallback(), c.checkSearch()); err != nil {
		return c, err
	}
	for i, dir := range c.AddDirs {
		c.AddDirs[i] = places.abs(dir)
		if info, err := os.Stat(c.AddDirs[i]); err != nil || !info.IsDir() {
			return c, fmt.Errorf("--add-dir or add_dirs names %s, which is not a folder", dir)
		}
	}
	c.Dirs = c.AddDirs
	return c, nil
}

// abs resolves a path that is written in a config.
func (p Places) abs(path string) string {
	if rest, inHome := strings.CutPrefix(path+"/", "~/"); inHome {
		return filepath.Join(p.Home, rest)
	} else if !filepath.IsAbs(path) {
		return filepath.Join(p.Project, path)
	}
	return path
}

func (p Places) projectFile() string { return filepath.Join(p.Project, ".cairn", "config.toml") }

func readLayer(path string) (Settings, *ProjectFile, error) {
	text, err := textfile.Read(path)
	if sys.IsMissing(err) {
		return Settings{}, nil, nil
	} else if err != nil {
		return Settings{}, nil, err
	}
	settings, err := parse(path, text)
	return settings, &ProjectFile{path, text}, err
}
