package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/tools/internal/files"
)

const (
	blockedSuffix = ".blocked"
	// commonDirFile makes git take its settings and hooks from another folder.
	commonDirFile = "commondir"
	maxSubmodules = 8 // levels deep
)

// addRepository adds the settings and hooks of the working tree at top, and of its submodules.
func addRepository(paths map[string]bool, top string, depth int) {
	if top == "" || depth > maxSubmodules {
		return
	}
	own, common := files.GitDirs(top)
	paths[own+"/"+commonDirFile] = false
	configs, _ := filepath.Glob(common + "/worktrees/*/config.worktree")
	hooks := []string{common + "/hooks"}
	for queue := slices.Concat(configs, []string{common + "/config", own + "/config.worktree"}); len(queue) > 0; queue = queue[1:] {
		config := queue[0]
		if paths[config] {
			continue
		}
		paths[config] = true
		content, _ := files.ReadAll(config)
		for _, setting := range settingsIn(content) {
			switch key, value, _ := strings.Cut(setting, "\n"); {
			case key == "core.hookspath":
				hooks = append(hooks, filepath.Clean(files.Abs(top, value)))
			case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
				queue = append(queue, filepath.Clean(files.Abs(filepath.Dir(config), value)))
			}
		}
	}
	for _, dir := range hooks {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			// No hook has a dot in its name, as the samples and what was set aside do.
			if strings.Contains(entry.Name(), ".") {
				continue
			}
			paths[dir+"/"+entry.Name()] = false
			if filepath.Base(dir) == "_" { // husky's hooks call the ones in the folder above
				paths[filepath.Dir(dir)+"/"+entry.Name()] = false
			}
		}
	}
	for _, submodule := range files.ReadIndex(top).Submodules {
		if dir := top + "/" + submodule; files.Repository(dir) == dir {
			addRepository(paths, dir, depth+1)
		}
	}
}

// addsProgram reports whether the new text of a git config may start a program that the old did not.
func addsProgram(before, after []byte) bool {
	old := settingsIn(before)
	return slices.ContainsFunc(settingsIn(after), func(setting string) bool {
		return !slices.Contains(old, setting) && !startsNothing(setting)
	})
}

// parsed holds the settings of the config files that were seen, by their text, to spare starting git.
var parsed sync.Map

const unreadable = "unreadable\n"

// settingsIn has git read a config, and returns each key and value with a newline between them.
func settingsIn(config []byte) []string {
	if len(config) == 0 {
		return nil
	}
	if known, found := parsed.Load(string(config)); found {
		return known.([]string)
	}
	listing, err := files.ParseGitConfig(config)
	settings := strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
	if err != nil {
		settings = []string{unreadable + string(config)}
	}
	parsed.Store(string(config), settings)
	return settings
}

// startsNothing reports whether a setting is one that everyday git commands make, and that names no program.
func startsNothing(setting string) bool {
	key, value, _ := strings.Cut(setting, "\n")
	section, _, _ := strings.Cut(key, ".")
	name := key[strings.LastIndexByte(key, '.')+1:]
	in := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	switch section {
	case "core":
		return in("repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf eol safecrlf "+
			"quotepath sparsecheckout sparsecheckoutcone untrackedcache longpaths whitespace commentchar excludesfile abbrev worktree", name)
	case "remote", "submodule":
		return in("url pushurl fetch push tagopt prune mirror active branch promisor partialclonefilter", name) && !strings.Contains(value, "::")
	case "branch":
		return name != "mergeoptions" && !strings.Contains(value, "::")
	case "commit", "tag":
		return name == "gpgsign"
	case "pull", "merge":
		return in("rebase ff conflictstyle", name)
	case "alias":
		command, _, _ := strings.Cut(value, " ")
		return in("status log diff show blame branch checkout switch restore reset add commit stash tag cherry-pick", command) && !strings.Contains(value, "--ou")
	case "init":
		return name == "defaultbranch"
	case "lfs":
		return in("repositoryformatversion access", name)
	}
	return in("user author committer color advice push fetch rebase rerere extensions index status", section)
}
