package permit

import (
	"strings"
)

// otherNames gives cairn's name for the tools of Claude Code, Codex and OpenCode.
var otherNames = map[string]string{
	"read": "read", "ls": "read", "list": "read", "notebookread": "read", "grep": "grep", "glob": "glob",
	"write": "write", "edit": "edit", "multiedit": "edit", "notebookedit": "edit", "patch": "edit",
	"bash": "bash", "shell": "bash", "bashoutput": "job", "killshell": "job", "killbash": "job", "taskoutput": "job", "taskstop": "job", "job": "job",
	"websearch": "web_search", "fetch": "fetch", "webfetch": "fetch", "task": "task", "agent": "task", "subagent": "task",
	"todowrite": "todo_write", "askuserquestion": "question", "question": "question",
}

// ToolOf returns cairn's name for the tool that a rule is about, in whichever agent's spelling, and
// whether the rule takes in all its calls. For a tool that cairn does not know, the name is as given.
func ToolOf(rule string) (name string, whole bool) {
	name, body, _ := strings.Cut(strings.TrimSpace(rule), "(")
	name = strings.TrimSpace(name)
	if own, known := otherNames[strings.ToLower(name)]; known {
		name = own
	}
	return name, body == "" || body == "*)" || body == "**)"
}

// Names reports whether a rule is about the tool called name.
func Names(rule, name string) bool {
	tool, _ := ToolOf(rule)
	return namesTool(tool, name)
}

// namesTool takes mcp__SERVER for all the tools of that server.
func namesTool(pattern, name string) bool {
	if server, isMCP := strings.CutPrefix(pattern, "mcp__"); isMCP {
		pattern = strings.ReplaceAll(pattern, ".", "_") // as in the names of tools
		if !strings.Contains(server, "__") && wildcard(pattern+"__*", name) {
			return true
		}
	}
	return wildcard(pattern, name)
}
