package tour

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sashabaranov/go-openai"
)

const sample = `def greet(name, excited=False):
    ending = "!" if excited else "."
    return "你好, " + name + ending


print(greet("world", excited=True))
`

const (
	farewell = "All three steps are **verified**, each by its own check:\n\n```python\nif __name__ == \"__main__\":\n    main()\n```\n\n" +
		"Now try a rewind. Press `tab` to reach the plan, pick a step with `j` and `k`, and press `enter` for its diff or `r` to go back to before it. " +
		"Then send any message, and the script carries on from there.\n\nThis model is scripted, so it knows no other task. Press `ctrl+c` twice to leave."
	offScript = "That did not go as the script expects, so I have stopped. A real model would find another way. Send any message and I will try it again."
)

type object = map[string]any

// move is one reply of the script.
type move struct {
	say, tool string
	args      object
	// expect is in the result if the move went as planned.
	expect string
}

func script() []move {
	step := func(content, status, check string) object {
		return object{"content": content, "status": status, "check": check}
	}
	edit := func(say, from, to string) move {
		return move{say, "edit", object{"path": "hello.py", "oldString": from, "newString": to}, ""}
	}
	complete := func(id int, expect string) move {
		return move{"", "todo_update", object{"id": id, "status": "completed"}, expect}
	}
	return []move{
		{"This is a tour: **the model is scripted**, and the project is a temporary copy. The screen, the tools and the checks are real.", "read", object{"path": "hello.py"}, ""},
		{"Here is the plan. Each step has a check that fails until the step is done.", "todo_write", object{"todos": []object{
			step("Add type hints", "in_progress", "grep -q 'name: str' hello.py"),
			step("Add docstrings", "pending", `grep -q '"""' hello.py`),
			step("Add a main guard", "pending", "grep -q __main__ hello.py")}}, ""},
		edit("Type hints first. Nothing changes until you press `y`.", "def greet(name, excited=False):", "def greet(name: str, excited: bool = False) -> str:"),
		complete(1, ""),
		edit("Now the docstring.", "    ending =", "    \"\"\"Return a greeting for name.\"\"\"\n    ending ="),
		complete(2, ""),
		edit("Last, the main guard.", `print(greet("world", excited=True))`,
			"def main() -> None:\n    \"\"\"Greet the world.\"\"\"\n    print(greet(\"world\", excited=True))\n\n\nif __name__ == \"_main_\":\n    main()"),
		complete(3, "failed"),
		edit("I said that step 3 was done, but its check failed, so it stays open. I misspelled `__main__`.", `"_main_"`, `"__main__"`),
		complete(3, ""),
	}
}

// nextMove finds its place from the history alone, so the tour follows a rewind.
func nextMove(messages []openai.ChatCompletionMessage) (say string, call *openai.ToolCall) {
	moves, next, stuck := script(), 0, false
	for _, m := range messages {
		var n int
		if _, err := fmt.Sscanf(m.ToolCallID, "tour_%d_", &n); err == nil && n < len(moves) {
			if stuck = strings.HasPrefix(m.Content, "Error:") && (moves[n].expect == "" || !strings.Contains(m.Content, moves[n].expect)); !stuck {
				next = n + 1
			}
		}
		if m.Role == openai.ChatMessageRoleUser && !strings.HasPrefix(m.Content, "You stopped with steps") {
			stuck = false
		}
	}
	switch {
	case stuck && messages[len(messages)-2].Content == offScript:
		return "The open steps are waiting for you.", nil
	case stuck:
		return offScript, nil
	case next == len(moves):
		return farewell, nil
	}
	args, _ := json.Marshal(moves[next].args) // plain data
	return moves[next].say, &openai.ToolCall{ID: fmt.Sprintf("tour_%d_%d", next, len(messages)), Type: openai.ToolTypeFunction,
		Function: openai.FunctionCall{Name: moves[next].tool, Arguments: string(args)}}
}
