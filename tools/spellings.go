package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/shell"
)

// This file has the names that models learned from other agents: Claude Code, Codex, OpenCode,
// Crush, pi, Gemini CLI and Cline.

type arguments = map[string]json.RawMessage

var (
	pathNames = []string{"file_path", "file", "filename", "absolute_path", "target_file", "dir", "dir_path", "directory", "folder"}
	remarks   = []string{"description", "explanation", "justification", "instruction", "instructions", "reason"}
	oldNames  = []string{"old_text", "old_str", "old", "search"}
	newNames  = []string{"new_text", "new_str", "new", "replace", "replacement"}
)

func (k *Kit) readSpellings() *agent.Spellings {
	return &agent.Spellings{
		Names:   []string{"read_file", "view", "view_file", "view_image", "open_file", "cat", "ls", "list", "list_dir", "list_directory", "list_files"},
		Args:    map[string][]string{"path": pathNames, "offset": {"start_line"}, "limit": {"max_lines"}},
		Remarks: remarks,
		Convert: func(args arguments) error {
			if last := take[int](args, "endline"); last > 0 {
				set(args, "limit", last-max(get[int](args, "offset"), 1)+1)
			}
			if args["path"] == nil && len(args) == 0 { // ls needs no path
				set(args, "path", ".")
			}
			return k.convertReadPath(args)
		}}
}

func (k *Kit) writeSpellings() *agent.Spellings {
	return &agent.Spellings{
		Names:   []string{"write_file", "write_to_file", "create_file"},
		Args:    map[string][]string{"path": pathNames, "content": {"contents", "text", "file_text"}},
		Remarks: remarks, Convert: func(args arguments) error { return k.convertWindowsPath(args, "path") }}
}

func (k *Kit) editSpellings() *agent.Spellings {
	return &agent.Spellings{
		Names:   []string{"edit_file", "multi_edit", "str_replace", "replace", "search_replace"},
		Args:    map[string][]string{"path": pathNames, "oldString": oldNames, "newString": newNames},
		Remarks: remarks,
		Convert: func(args arguments) error { return errors.Join(convertEdits(args), k.convertWindowsPath(args, "path")) }}
}

// convertEdits turns a list of edits into a first one and the others.
func convertEdits(args arguments) error {
	if args["edits"] == nil || args["oldString"] != nil {
		return nil
	}
	var edits []replacement
	for _, sent := range get[[]arguments](args, "edits") {
		edit, hasNew := replacement{ReplaceAll: get[bool](args, "replaceAll")}, false
		for name, value := range sent {
			one := arguments{"": value}
			switch fold(name) {
			case "oldstring", "oldtext", "oldstr":
				edit.OldString = get[string](one, "")
			case "newstring", "newtext", "newstr":
				hasNew = string(value) != "null" && json.Unmarshal(value, &edit.NewString) == nil
			case "replaceall":
				edit.ReplaceAll = get[bool](one, "")
			default:
				return fmt.Errorf("an entry of edits has no argument %.40q", name)
			}
		}
		if !hasNew {
			return errors.New("each entry of edits needs a string as newString. An empty one deletes")
		}
		edits = append(edits, edit)
	}
	if len(edits) == 0 {
		return errors.New("edits must be a list of oldString and newString")
	}
	set(args, "oldString", edits[0].OldString)
	set(args, "newString", edits[0].NewString)
	set(args, "replaceAll", edits[0].ReplaceAll)
	set(args, "edits", edits[1:])
	return nil
}

func (k *Kit) grepSpellings() *agent.Spellings {
	return &agent.Spellings{
		Names: []string{"search", "rg", "grep_search", "grep_files", "search_files", "search_file_content"},
		Args: map[string][]string{"pattern": {"regex", "query"}, "path": pathNames, "include": {"glob", "file_pattern", "include_pattern"},
			"ignoreCase": {"-i", "case_insensitive"}, "literal": {"literal_text", "fixed_strings", "-F"},
			"before": {"-B"}, "after": {"-A"}, "context": {"-C"}, "limit": {"head_limit", "max_results"}},
		Remarks: append([]string{"-n", "line_numbers"}, remarks...), // lines are always numbered
		Convert: func(args arguments) error {
			if args["casesensitive"] != nil {
				set(args, "ignoreCase", !take[bool](args, "casesensitive"))
			}
			if args["type"] != nil && args["include"] == nil {
				set(args, "include", globOfType(take[string](args, "type")))
			}
			if string(args["multiline"]) == "false" {
				delete(args, "multiline")
			}
			return k.convertReadPath(args)
		}}
}

// globOfType knows the names of ripgrep's file types that are not simply an extension.
func globOfType(name string) string {
	extensions := map[string]string{"python": "py,pyi", "py": "py,pyi", "rust": "rs", "ruby": "rb", "csharp": "cs", "kotlin": "kt,kts",
		"js": "js,jsx,mjs,cjs,vue", "javascript": "js,jsx,mjs,cjs", "ts": "ts,tsx,mts,cts", "typescript": "ts,tsx,mts,cts",
		"c": "c,h", "cpp": "cpp,cc,cxx,hpp,hh,h", "markdown": "md,mdx", "yaml": "yaml,yml", "sh": "sh,bash,zsh"}[name]
	if extensions == "" {
		return "*." + name
	}
	return "*.{" + extensions + "}"
}

func (k *Kit) globSpellings() *agent.Spellings {
	return &agent.Spellings{
		Names:   []string{"find", "find_files", "file_search"},
		Args:    map[string][]string{"pattern": {"glob", "glob_pattern"}, "path": pathNames},
		Remarks: remarks, Convert: k.convertReadPath}
}

func (k *Kit) bashSpellings() *agent.Spellings {
	return &agent.Spellings{
		Names: []string{"shell", "sh", "terminal", "shell_command", "exec_command", "execute_command", "execute_bash", "run_command", "run_shell_command", "run_terminal_cmd"},
		Args: map[string][]string{"command": {"cmd"}, "cwd": {"workdir", "working_dir", "working_directory", "directory", "dir", "dir_path"},
			"background": {"run_in_background", "is_background"}, "unsandboxed": {"dangerouslyDisableSandbox", "with_escalated_permissions"}},
		Remarks: append([]string{"yield_time_ms", "max_output_tokens"}, remarks...), // cairn waits for the end, and cuts output by itself
		Convert: func(args arguments) error {
			if words := get[[]string](args, "command"); len(words) > 0 && args["command"][0] == '[' {
				set(args, "command", commandLine(words))
			}
			if milliseconds := take[float64](args, "timeoutms"); milliseconds > 0 {
				set(args, "timeout", milliseconds/1000)
			}
			return k.convertWindowsPath(args, "cwd")
		}}
}

func commandLine(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	if len(words) == 3 && (words[0] == "bash" || words[0] == "sh") && (words[1] == "-lc" || words[1] == "-c") {
		return words[2]
	}
	return shell.Quote(words...)
}

func jobSpellings() *agent.Spellings {
	return &agent.Spellings{
		Names: []string{"bash_output", "job_output"},
		Args:  map[string][]string{"id": {"job", "job_id", "bash_id", "shell_id"}, "until": {"wait_for", "pattern"}}, Remarks: remarks}
}

func fetchSpellings() *agent.Spellings {
	// The whole page comes back as Markdown, so a question about it or a format changes nothing.
	return &agent.Spellings{Names: []string{"web_fetch", "fetch_url"}, Remarks: append([]string{"prompt", "format"}, remarks...)}
}

// convertReadPath forgives the spaces that a model puts into a Chinese name. A change is never forgiven that.
func (k *Kit) convertReadPath(args arguments) error {
	if err := k.convertWindowsPath(args, "path"); err != nil {
		return err
	}
	if path := get[string](args, "path"); !files.IsASCII(path) && path != k.likePath(path) {
		set(args, "path", k.likePath(path))
	}
	return nil
}

func (k *Kit) convertWindowsPath(args arguments, name string) error {
	written := get[string](args, name)
	path, err := files.FromWindows(written)
	if path == written || exists(k.project.Abs(written)) {
		return nil
	}
	set(args, name, path)
	return err
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// get decodes an argument, also from a string that holds it. One that does not fit is zero.
func get[T any](args arguments, name string) (value T) {
	if json.Unmarshal(args[name], &value) != nil {
		text, _ := strconv.Unquote(string(args[name]))
		_ = json.Unmarshal([]byte(text), &value)
	}
	return value
}

func take[T any](args arguments, name string) T {
	defer delete(args, name)
	return get[T](args, name)
}

func set(args arguments, name string, value any) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain data
	args[name] = json.RawMessage(strings.TrimSpace(encoded.String()))
}
