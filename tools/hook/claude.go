package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
)

// claudeTool is how Claude Code names one of cairn's tools.
type claudeTool struct {
	// names has the present one first.
	names []string
	// args gives its name for each argument that has another.
	args map[string]string
}

var claudeTools = map[string]claudeTool{
	"bash":  {[]string{"Bash"}, map[string]string{"background": "run_in_background", "unsandboxed": "dangerouslyDisableSandbox"}},
	"read":  {[]string{"Read"}, map[string]string{"path": "file_path"}},
	"write": {[]string{"Write"}, map[string]string{"path": "file_path"}},
	"edit": {[]string{"Edit", "MultiEdit"},
		map[string]string{"path": "file_path", "oldString": "old_string", "newString": "new_string", "replaceAll": "replace_all"}},
	"grep": {[]string{"Grep"},
		map[string]string{"include": "glob", "ignoreCase": "-i", "before": "-B", "after": "-A", "limit": "head_limit", "outputMode": "output_mode"}},
	"glob":       {names: []string{"Glob"}},
	"fetch":      {names: []string{"WebFetch"}},
	"web_search": {names: []string{"WebSearch"}},
	"task":       {[]string{"Agent", "Task"}, map[string]string{"agent": "subagent_type"}},
	"job":        {names: []string{"TaskOutput", "BashOutput"}},
	"todo_write": {names: []string{"TodoWrite"}},
	"question":   {names: []string{"AskUserQuestion"}},
}

var claudeModes = map[string]string{"ask": "default", "edits": "acceptEdits"}

func claudeNames(tool string) []string {
	if known, is := claudeTools[tool]; is {
		return known.names
	}
	return []string{tool}
}

// claudePattern reads a matcher: a list of names, or else an expression that may fit any part of one.
func claudePattern(matcher string) string {
	if strings.ContainsAny(matcher, `.*+?()[]{}^$\`) {
		return ".*(?:" + matcher + ").*"
	}
	return strings.Join(strings.FieldsFunc(matcher, func(r rune) bool { return r == '|' || r == ',' || r == ' ' }), "|")
}

// excuses reports whether a guard's failure lets the call by. Claude Code's hooks often end in a
// grep that finds nothing, so any exit code does there. One that never ran or never ended does not.
func (h Hook) excuses(err error) bool {
	exit, exited := errors.AsType[exitError](err)
	return h.ClaudeCode && exited && exit.code > 0 && exit.code < notExecutableCode
}

func decodeArgs(raw json.RawMessage) (args map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&args) // what is no object has no arguments
	return args
}

func renamed(args map[string]any, names map[string]string) map[string]any {
	out := map[string]any{}
	for name, value := range args {
		out[cmp.Or(names[name], name)] = value
	}
	return out
}

// inClaudesWords returns the input as a hook for Claude Code expects it, with name for the tool's.
func inClaudesWords(input Input, name string) Input {
	input.Mode = cmp.Or(claudeModes[input.Mode], input.Mode)
	if input.Event == PreCompact {
		input.extra = map[string]any{"custom_instructions": ""}
	}
	tool, known := claudeTools[input.ToolName]
	if !known {
		return input
	}
	args := renamed(decodeArgs(input.ToolInput), tool.args)
	if path, has := args["file_path"].(string); has {
		args["file_path"] = filepath.Clean(files.Abs(input.Cwd, path))
	}
	if seconds, has := args["timeout"].(json.Number); has {
		n, _ := seconds.Float64()
		args["timeout"] = n * 1000
	}
	if input.ToolName == "task" && args["subagent_type"] == nil {
		args["subagent_type"] = "general-purpose"
	}
	showEveryEdit(args, tool)
	input.ToolName = name
	input.ToolInput, _ = json.Marshal(args) // it came as JSON
	if r := input.ToolResponse; r != nil {
		input.extra = map[string]any{"tool_response": map[string]any{"output": r.Output, "stdout": r.Output, "stderr": "", "interrupted": false,
			"success": !r.Failed, "filePath": args["file_path"], "metadata": r.Metadata}}
	}
	return input
}

// showEveryEdit lets a guard that reads only old_string and new_string see all of a list of edits.
func showEveryEdit(args map[string]any, tool claudeTool) {
	edits, _ := args["edits"].([]any)
	for i, edit := range edits {
		fields, _ := edit.(map[string]any)
		fields = renamed(fields, tool.args)
		edits[i] = fields
		for _, name := range []string{"old_string", "new_string"} {
			before, _ := args[name].(string)
			text, _ := fields[name].(string)
			args[name] = strings.TrimPrefix(before+"\n"+text, "\n")
		}
	}
}

// ownArgs returns the call's arguments with the hook's updates, in cairn's names.
func (h Hook) ownArgs(input Input, updates map[string]any) (json.RawMessage, error) {
	args := renamed(decodeArgs(input.ToolInput), nil)
	if tool, known := claudeTools[input.ToolName]; known && h.ClaudeCode {
		if args["edits"] != nil {
			return nil, errors.New("it cannot change a list of edits: send them one at a time")
		}
		ownNames := map[string]string{}
		for own, theirs := range tool.args {
			ownNames[theirs] = own
		}
		updates = renamed(updates, ownNames)
		if milliseconds, has := updates["timeout"].(float64); has {
			updates["timeout"] = milliseconds / 1000
		}
	}
	maps.Copy(args, updates)
	return plainJSON(args)
}
