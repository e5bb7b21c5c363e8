package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/hook"
	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/permit"
)

// takeSettings reads a settings.json.
func (p Places) takeSettings(f *ClaudeFile, text string) error {
	var content struct {
		claudeServers
		Hooks           map[string][]json.RawMessage
		DisableAllHooks bool
		Permissions     json.RawMessage
		Env             map[string]any
	}
	if err := decodeJSON([]byte(text), &content); err != nil {
		return err
	}
	unused := otherKeys([]byte(text), "$schema env hooks disableAllHooks permissions mcpServers disabledMcpjsonServers")
	if slices.Contains(unused, "sandbox") {
		f.problemf("its sandbox settings do not count; cairn's auto mode has a sandbox of its own")
	}
	f.remarkUnused("", unused)
	f.env, unused = relayVariables(content.Env)
	f.remarkUnused(" of env", unused)
	f.takeServers(content.claudeServers)
	f.hooksOff = content.DisableAllHooks
	for _, event := range slices.Sorted(maps.Keys(content.Hooks)) {
		for _, group := range content.Hooks[event] {
			if err := f.takeHooks(event, group); err != nil {
				f.leaveHook(event, err)
			}
		}
	}
	if content.Permissions == nil {
		return nil
	}
	return p.takePermissions(f, content.Permissions)
}

func (p Places) takePermissions(f *ClaudeFile, data json.RawMessage) error {
	var content struct{ Allow, AdditionalDirectories []string }
	if err := decodeJSON(data, &content); err != nil {
		return fmt.Errorf("in permissions, %w", err)
	}
	f.remarkUnused(" of permissions", otherKeys(data, "allow ask deny additionalDirectories"))
	root := "." // what a path with one leading slash starts from
	if f.Text == "" {
		root = p.ClaudeDir()
	}
	for _, rule := range content.Allow {
		if err := permit.CheckRule(rule); err != nil {
			f.Remarks = append(f.Remarks, "an allow rule is left out: "+err.Error())
		} else {
			f.Allow = append(f.Allow, anchored(rule, root))
		}
	}
	for _, dir := range content.AdditionalDirectories {
		if info, err := os.Stat(p.abs(dir)); err == nil && info.IsDir() {
			f.AddDirs = append(f.AddDirs, dir)
		} else {
			f.Remarks = append(f.Remarks, dir+", of additionalDirectories, is not a folder")
		}
	}
	return nil
}

// leaveHook notes a hook that cannot be used. Without a guard, no run may start.
func (f *ClaudeFile) leaveHook(event string, why error) {
	f.problemf("a %s hook will not run: %v", event, why)
	if event == hook.PreToolUse || event == hook.UserPromptSubmit {
		f.brokenGuards = fmt.Errorf("%s has a %s hook that cannot run: %w. Correct or remove it, or set claude_settings = false", f.Path, event, why)
	}
}

// anchored spells out Edit(/src/**), whose slash is not the file system's root.
func anchored(rule, root string) string {
	tool, _ := permit.ToolOf(rule)
	name, body, _ := strings.Cut(rule, "(")
	if !slices.Contains([]string{"read", "grep", "glob", "edit", "write"}, tool) || !strings.HasPrefix(body, "/") || strings.HasPrefix(body, "//") {
		return rule
	}
	if filepath.IsAbs(root) {
		root = "/" + root
	}
	return name + "(" + root + body
}

func (f *ClaudeFile) takeHooks(event string, data json.RawMessage) error {
	var group struct {
		Matcher string
		Hooks   []json.RawMessage
	}
	if err := decodeJSON(data, &group); err != nil {
		return err
	}
	if group.Hooks == nil {
		return errors.New("it has no list called hooks")
	}
	for _, entry := range group.Hooks {
		if err := f.takeHook(event, group.Matcher, entry); err != nil {
			f.leaveHook(event, err)
		}
	}
	return nil
}

func (f *ClaudeFile) takeHook(event, matcher string, data json.RawMessage) error {
	const claudesTimeout = 600
	var entry struct {
		Type, Command, If, Shell, OnFailure string
		Args                                []string
		Timeout                             float64
	}
	if err := decodeJSON(data, &entry); err != nil {
		return err
	}
	switch {
	case entry.Type != "command" && entry.Type != "":
		return fmt.Errorf("its type is %q, and cairn runs only commands", entry.Type)
	case entry.Shell != "bash" && entry.Shell != "":
		return fmt.Errorf("its shell is %q, and cairn has only bash", entry.Shell)
	case entry.Args != nil:
		entry.Command = ShellLine(append([]string{entry.Command}, entry.Args...))
		entry.Command = strings.ReplaceAll(entry.Command, "${CLAUDE_PROJECT_DIR}", `'"$CLAUDE_PROJECT_DIR"'`)
	}
	h := Hook{Event: event, Match: matcher, Command: entry.Command, Timeout: cmp.Or(entry.Timeout, claudesTimeout),
		If: entry.If, Path: f.Path, ClaudeCode: true, FailureBlocks: entry.OnFailure == "block"}
	if err := (Settings{Hooks: []Hook{h}}).check(); err != nil {
		return err
	}
	if event == hook.Notification && matcher != "" && matcher != "*" && !strings.Contains(matcher, "permission_prompt") {
		f.Remarks = append(f.Remarks, "the only Notification that cairn sends is permission_prompt")
	}
	f.remarkUnused(" of a "+event+" hook", otherKeys(data, "type command args if shell onFailure timeout statusMessage"))
	f.Hooks = append(f.Hooks, h)
	return nil
}

// ShellLine quotes words for a shell.
func ShellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// claudeServers are the keys about MCP that several of the files have.
type claudeServers struct {
	McpServers                                 map[string]json.RawMessage
	DisabledMcpServers, DisabledMcpjsonServers []string
	err                                        error
}

// takeServerFile reads a .mcp.json.
func (f *ClaudeFile) takeServerFile(text string) error {
	var content claudeServers
	if err := decodeJSON([]byte(text), &content); err != nil {
		return err
	}
	others := otherKeys([]byte(text), "$schema mcpServers")
	if content.McpServers == nil && len(others) > 0 {
		return fmt.Errorf("servers go under the key mcpServers, and it has %.40q", others[0])
	}
	f.remarkUnused("", others)
	f.takeServers(content)
	return nil
}

func (f *ClaudeFile) takeServers(content claudeServers) {
	if content.err != nil {
		f.problemf("its MCP servers do not count: %v", content.err)
	}
	f.serversOff = slices.Concat(content.DisabledMcpServers, content.DisabledMcpjsonServers)
	f.MCP = map[string]mcp.Server{}
	for _, name := range slices.Sorted(maps.Keys(content.McpServers)) {
		if err := f.takeServer(name, content.McpServers[name]); err != nil {
			f.problemf("the MCP server %s is left out: %v", name, err)
		}
	}
}

func (f *ClaudeFile) takeServer(name string, data json.RawMessage) error {
	var entry struct {
		Type, Command, Cwd, URL string
		Args                    []string
		Env, Headers            map[string]string
		Disabled                bool
		OAuth                   struct {
			ClientID     string
			CallbackPort int
		}
	}
	if err := decodeJSON(data, &entry); err != nil {
		return err
	}
	if !slices.Contains([]string{"", "stdio", "http", "streamable-http", "sse"}, entry.Type) {
		return fmt.Errorf("its type is %q, and cairn speaks stdio, http and sse", entry.Type)
	}
	if entry.Disabled {
		f.Remarks = append(f.Remarks, "the MCP server "+name+" is disabled")
		return nil
	}
	f.remarkUnused(" of the MCP server "+name, otherKeys(data, "type command cwd url args env headers disabled oauth description"))
	f.MCP[name] = mcp.Server{Command: entry.Command, Args: entry.Args, Env: entry.Env, Dir: entry.Cwd, URL: entry.URL, Headers: entry.Headers,
		SSE: entry.Type == "sse", ClientID: entry.OAuth.ClientID, CallbackPort: entry.OAuth.CallbackPort}
	return nil
}
