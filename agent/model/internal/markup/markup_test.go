package markup

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cairn/cairn/agent"
)

func FuzzCallsDoNotDependOnHowTheTextArrives(f *testing.F) {
	for _, text := range []string{
		"So.\n<tool_call>{'name': 'read', 'arguments': {'path': \"\"\"a\"\"\",}</tool_call>",
		"<function=read>\n<parameter=limit>\n[1, None]\n</parameter></function>",
		"```json\n{\"name\":\"read\",\"arguments\":{}}\n```",
		"<tool_call>read<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
		"<｜DSML｜invoke name=\"read\"><｜DSML｜parameter name=\"limit\" string=\"false\">5</｜DSML｜parameter></｜DSML｜invoke>",
	} {
		f.Add(text, true, false)
	}
	tools := []agent.Tool{{Name: "read", Schema: []byte(`{"properties":{"path":{"type":"string"},"limit":{"type":"integer"}}}`)}}
	f.Fuzz(func(t *testing.T, text string, expected, cut bool) {
		scan := func(size int) []Call {
			s := Scanner{Tools: tools, Expected: expected, Say: func(string) {}}
			for piece := range slices.Chunk([]rune(text), size) {
				s.Write(string(piece))
			}
			return s.End(cut, 8)
		}
		if whole, split := fmt.Sprintf("%s", scan(len(text)+1)), fmt.Sprintf("%s", scan(1)); whole != split {
			t.Errorf("%s whole, but %s in pieces", whole, split)
		}
	})
}

func TestWhatLooksLikeACallIsNoAnswer(t *testing.T) {
	tools := []agent.Tool{{Name: "bash"}, {Name: "write"}, {Name: "read"}}
	for text, want := range map[string]string{
		"好。\n<minimax:tool_call>\n<invoke name=\"bash\">\n<parameter name=\"command\">ls</parameter>\n</invoke>\n</minimax:tool_call>": "runs",
		"[TOOL_CALL]\n{tool => \"bash\"}\n[/TOOL_CALL]":                           "sent back",
		"[TOOL_CALLS]bash[ARGS]{}":                                                "sent back",
		"So.<seed:tool_call>bash</seed:tool_call>":                                "sent back",
		"<write_to_file>\n<path>a</path>\n</write_to_file>":                       "sent back",
		"Let me see.\n```tool_code\nprint(default_api.bash(command='ls'))\n```\n": "sent back",
		"Gemma writes:\n```tool_code\nbash(command='ls')\n```\nThat is all.":      "answer",
		"<execute_command>\n<command>ls</command>\n</execute_command>":            "sent back",
		"<build_step>\n<name>ls</name>\n</build_step>":                            "answer",
		"<bash>ls</bash>":    "sent back",
		"[read(path=\"a\")]": "sent back",
		"<|channel|>commentary to=functions.read <|message|>{}":          "sent back",
		"Thought: look.\nAction: bash\nAction Input: ls":                 "sent back",
		"It looks so:\n```\n[TOOL_CALL] bash\n```\nThat is all.":         "answer",
		"The tag `[TOOL_CALL]` would call bash.":                         "answer",
		"I used the read tool, and then a function call to write(a, b).": "answer",
		"<details>\n<summary>Read on</summary>\n</details>":              "answer",
		"Action: read the manual first.":                                 "answer",
		"[Tool use](docs/tools.md) says how to read files.":              "answer",
	} {
		s := Scanner{Tools: tools, Say: func(string) {}}
		s.Write(text)
		got := "answer"
		if calls := s.End(false, 8); len(calls) > 0 {
			got = map[bool]string{true: "runs", false: "sent back"}[calls[0].Fault == ""]
		}
		if got != want {
			t.Errorf("%q: %s", text, got)
		}
	}
}
