package hook

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func answering(event, out string) Hook {
	return Hook{Event: event, Run: func(context.Context, Input) (string, error) { return out, nil }}
}

func TestARefusalHoldsHoweverItIsSpelled(t *testing.T) {
	for out, want := range map[string]string{
		`{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"不行"}}`: "不行",
		`{"permissionDecision":"Deny"}`:                                            "no reason",
		"\ufeff" + `{"decision":"block","reason":"older"}`:                         "older",
		`{"decision":"block","hookSpecificOutput":{"permissionDecision":"allow"}}`: "no reason",
		"checking\n" + `{"decision":"block"}`:                                      "one JSON object",
		`{'decision': 'block'}`:                                                    "one JSON object",
		`{"decision":"block"`:                                                      "one JSON object",
		`{"decision":"defer"}`:                                                     `"defer"`,
		`{"continue":"false"}`:                                                     "JSON string",
		`{"hookSpecificOutput":"deny"}`:                                            "not an object",
	} {
		c, calls := hooked(t, answering(PreToolUse, out))
		c.Fails("say", say("hi"), want)
		tooltest.Equal(t, *calls, 0)
	}
}

func TestOtherOutputDecidesNothing(t *testing.T) {
	for _, out := range []string{"", "fine", "{}", "null", `{"files":3}`, `{"continue":true,"suppressOutput":true}`} {
		c, _ := hooked(t, answering(PreToolUse, out))
		tooltest.Equal(t, c.OK("say", say("hi")), "hi")
		tooltest.Equal(t, notices(c), "")
	}
}

func TestHooksChangeACallAndAddToItsResult(t *testing.T) {
	c, _ := hooked(t, answering(PreToolUse, `{"hookSpecificOutput":{"updatedInput":{"Text":"changed"},"additionalContext":"before"}}`),
		answering(PostToolUse, `{"systemMessage":"for the user","hookSpecificOutput":{"additionalContext":"after","sessionTitle":"x"}}`))
	tooltest.Equal(t, c.OK("say", say("hi")), "changed\nA hook adds: before\nA hook adds: after")
	for _, want := range []string{"A hook changed say", "for the user", "does not use this of a PostToolUse hook's answer: sessionTitle"} {
		tooltest.Equal(t, strings.Contains(notices(c), want), true)
	}
	c, _ = hooked(t, answering(PostToolUse, `{"hookSpecificOutput":{"updatedToolOutput":"[redacted]"}}`))
	tooltest.Equal(t, c.OK("say", say("secret")), "[redacted]")
}

func TestAHookStopsTheRunButNotTheNext(t *testing.T) {
	out := `{"continue":false,"stopReason":"enough"}`
	c, calls := hooked(t, Hook{Event: PostToolUse, Run: func(context.Context, Input) (string, error) { return out, nil }})
	_, err := c.Prompt(t.Context(), "go", tooltest.Call("say", say("a")), tooltest.Call("say", say("b")))
	tooltest.Equal(t, errors.Is(err, Blocked("enough")), true)
	tooltest.Equal(t, *calls, 1)
	out = ""
	c.OK("say", say("hi"), "hi")
}

func TestExitCodesOfClaudeCodesGuards(t *testing.T) {
	for command, runs := range map[string]int{"grep -q rm && exit 2": 1, `echo '{"decision":"block"}'; exit 1`: 0, "kill -9 $$": 0} {
		hook := shell(PreToolUse, t.TempDir(), command)
		hook.ClaudeCode = true
		c, calls := hooked(t, hook)
		c.Run("say", say("hi"))
		tooltest.Equal(t, *calls, runs)
	}
}

func TestClaudeCodesMatchers(t *testing.T) {
	for matcher, want := range map[string]string{"Edit|Write": "edit write", "Bash, Task": "bash task", "MultiEdit": "edit",
		"Web.*": "fetch", "mcp__db__.*": "mcp__db__write", "^mcp": "mcp__db__write", "Writ": ""} {
		hook := answering(PreToolUse, "")
		hook.Match, hook.ClaudeCode = matcher, true
		c, err := Set{Hooks: []Hook{hook}}.check()
		tooltest.Must(t, err)
		var fitting []string
		for _, tool := range strings.Fields("bash edit write fetch task todo_write mcp__db__write") {
			if _, fits := c.hooks[0].fits(t.Context(), Input{Event: PreToolUse, ToolName: tool}); fits {
				fitting = append(fitting, tool)
			}
		}
		tooltest.Equal(t, strings.Join(fitting, " "), want)
	}
}

func TestAGuardForClaudeCodeSeesEveryEdit(t *testing.T) {
	input := Input{Cwd: "/p", ToolName: "edit", ToolInput: []byte(`{"path":"a/../b","edits":[{"oldString":"1","newString":"2"},{"oldString":"3","newString":"4"}]}`)}
	tooltest.Equal(t, string(inClaudesWords(input, "Edit").ToolInput), `{"edits":[{"new_string":"2","old_string":"1"},{"new_string":"4","old_string":"3"}],`+
		`"file_path":"/p/b","new_string":"2\n4","old_string":"1\n3"}`)
}
