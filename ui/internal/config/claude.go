package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/sys"
	"github.com/cairn/cairn/ui/internal/textfile"
)

// maxClaudeState bounds .claude.json, in which Claude Code keeps a history beside the user's servers.
const maxClaudeState = 64 << 20

// ClaudeFile is one of Claude Code's settings files, in cairn's terms. Its deny and ask rules are a [Guard].
type ClaudeFile struct {
	Path string
	// Text is empty for a file of the user's own, which needs no trust.
	Text string
	Settings
	// Untrusted means that it does not count yet.
	Untrusted bool
	// Problems are the hooks and servers in it that cannot be used. Remarks are what else is left out.
	Problems, Remarks []string

	// brokenGuards is why a hook that could refuse a prompt or a call cannot run.
	brokenGuards error
	// env has its variables that say where requests go.
	env        map[string]string
	hooksOff   bool
	serversOff []string
}

// Wish is what the user grants to let the file count, for as long as its text stays the same.
func (f ClaudeFile) Wish() string { return "use " + f.Path + " as " + digest(f.Text) }

func (f ClaudeFile) needsTrust() bool {
	return f.Text != "" && (len(f.Hooks)+len(f.Allow)+len(f.MCP)+len(f.AddDirs)+len(f.serversOff)+len(f.env) > 0 || f.hooksOff)
}

func (f ClaudeFile) isEmpty() bool {
	return len(f.Hooks)+len(f.Allow)+len(f.MCP)+len(f.Problems) == 0
}

// loadClaude returns the layer that Claude Code's files make. While nobody has said whether to use
// them, it only notes which there are.
func (c *Config) loadClaude(wanted *bool) (layer Settings, err error) {
	layer.MCP = map[string]mcp.Server{}
	if wanted != nil && !*wanted {
		return layer, nil
	}
	files := c.readClaudeFiles(wanted != nil)
	if wanted == nil {
		if len(files) > 0 && files[0].Text == "" { // the user's own relay runs nothing, so it need not wait
			c.claudeEnv = files[0].env
		}
		for _, f := range slices.DeleteFunc(files, ClaudeFile.isEmpty) {
			c.ClaudeUnused = append(c.ClaudeUnused, f.Path)
		}
		return layer, nil
	}
	var serversOff []string
	hooksOff := false
	for _, f := range files {
		f.Untrusted = f.needsTrust() && !slices.Contains(c.Granted, f.Wish())
		c.Claude = append(c.Claude, f)
		if f.Untrusted {
			continue
		}
		layer.Allow, layer.AddDirs = append(layer.Allow, f.Allow...), append(layer.AddDirs, f.AddDirs...)
		err = errors.Join(err, f.brokenGuards)
		layer.Hooks = addHooks(layer.Hooks, f.Hooks)
		maps.Copy(layer.MCP, f.MCP)
		c.noteServers(f.Path, f.Settings)
		hooksOff, serversOff = hooksOff || f.hooksOff, append(serversOff, f.serversOff...)
	}
	c.claudeEnv = relayOf(c.Claude)
	if hooksOff {
		layer.Hooks, err = nil, nil
	}
	maps.DeleteFunc(layer.MCP, func(name string, _ mcp.Server) bool { return slices.Contains(serversOff, name) })
	return layer, err
}

// addHooks runs a hook once, though two files have it.
func addHooks(hooks, more []Hook) []Hook {
	for _, h := range more {
		if !slices.ContainsFunc(hooks, func(other Hook) bool { other.Path = h.Path; return other == h }) {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// readClaudeFiles returns the files that exist. A later one wins.
func (p Places) readClaudeFiles(withState bool) (files []ClaudeFile) {
	read := func(path string, inProject bool, take func(*ClaudeFile, string) error) {
		f := ClaudeFile{Path: path}
		text, err := textfile.Read(path)
		if sys.IsMissing(err) || err == nil && strings.TrimSpace(text) == "" {
			return
		}
		if inProject {
			f.Text = text
		}
		if err == nil {
			err = take(&f, string(plainJSON(text)))
		}
		if err != nil {
			f = ClaudeFile{Path: path, Problems: []string{"none of it counts: " + strings.TrimPrefix(err.Error(), path+": ")}}
		}
		files = append(files, f)
	}
	own := filepath.Join(p.ClaudeDir(), "settings.json")
	read(own, false, p.takeSettings)
	var state claudeState
	if withState {
		state = p.readClaudeState()
		files = state.addFile(files, state.servers)
	}
	for _, name := range []string{"settings.json", "settings.local.json"} {
		if path := filepath.Join(p.Project, ".claude", name); path != own {
			read(path, true, p.takeSettings)
		}
	}
	read(filepath.Join(p.Project, ".mcp.json"), true, (*ClaudeFile).takeServerFile)
	return state.addFile(files, state.projectServers)
}

// claudeState is what cairn takes of .claude.json.
type claudeState struct {
	path                    string
	servers, projectServers claudeServers
}

func (p Places) readClaudeState() claudeState {
	state := claudeState{path: filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), p.Home), ".claude.json")}
	info, err := os.Stat(state.path)
	if err != nil || !info.Mode().IsRegular() {
		return state
	}
	var content struct {
		claudeServers
		Projects map[string]json.RawMessage
	}
	var data []byte
	if info.Size() > maxClaudeState {
		err = fmt.Errorf("it is larger than %d MB", maxClaudeState>>20)
	} else if data, err = os.ReadFile(state.path); err == nil {
		err = decodeJSON(bytes.TrimPrefix(data, []byte("\ufeff")), &content)
	}
	if project := content.Projects[p.Project]; err == nil && project != nil {
		err = decodeJSON(project, &state.projectServers)
	}
	state.servers = content.claudeServers
	state.servers.err = err
	return state
}

func (s claudeState) addFile(files []ClaudeFile, servers claudeServers) []ClaudeFile {
	f := ClaudeFile{Path: s.path}
	f.takeServers(servers)
	if f.isEmpty() && len(f.serversOff) == 0 {
		return files
	}
	return append(files, f)
}

// decodeJSON says in a person's terms where a file is wrong.
func decodeJSON(data []byte, value any) error {
	err := json.Unmarshal(data, value)
	line := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := max(bad.Offset-1, 0)
		if r := []rune(string(data[at:min(len(data), int(at)+4)])); len(r) > 0 && r[0] > '~' {
			return fmt.Errorf("line %d has %#U, where JSON takes only ASCII spaces, quotes and punctuation", line(at), r[0])
		}
		return fmt.Errorf("line %d is not JSON: %w", line(at), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "the whole"), wrong.Value)
	}
	return err
}

// otherKeys lists the keys of a JSON object that are not among known.
func otherKeys(data []byte, known string) (others []string) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields) // the caller has decoded it
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.ContainsFunc(strings.Fields(known), func(name string) bool { return strings.EqualFold(name, key) }) {
			others = append(others, key)
		}
	}
	return others
}

func (f *ClaudeFile) problemf(format string, args ...any) {
	f.Problems = append(f.Problems, fmt.Sprintf(format, args...))
}

func (f *ClaudeFile) remarkUnused(of string, keys []string) {
	if len(keys) > 0 {
		f.Remarks = append(f.Remarks, fmt.Sprintf("cairn does not use %s%s", strings.Join(keys, ", "), of))
	}
}
