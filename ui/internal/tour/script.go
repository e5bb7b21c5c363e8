package tour

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// project is in shell, so that the tour needs nothing installed.
var project = map[string]string{
	"cart.sh": `# total PRICE COUNT prints what that many cost.
total() {
    price=$1
    count=$2
    echo $((price))
}
`,
	"tests/total.sh": `. ./cart.sh
want=21
got=$(total 7 3)
echo "total 7 3: got $got, want $want"
test "$got" = "$want"
`,
}

type object = map[string]any

// call is a call in the script. It goes as planned unless it is refused or fails, or else if its result has expect.
type call struct {
	tool   string
	args   object
	expect string
}

// move is one reply of the script.
type move struct {
	say   string
	calls []call
}

func edit(path, from, to string) []call {
	return []call{{tool: "edit", args: object{"path": path, "oldString": from, "newString": to}}}
}

func complete(id int, expect string) []call {
	return []call{{"todo_update", object{"id": id, "status": "completed"}, expect}}
}

// pages are what the subagents write, by the step's id.
var pages = map[int]struct{ path, content string }{
	2: {"README.md", "# cart\n\n`total PRICE COUNT` prints what that many cost.\n"},
	3: {"README.zh.md", "# cart\n\n`total 单价 数量` 输出总价。\n"},
}

func leadScript() []move {
	step := func(content, status, check string) object {
		return object{"content": content, "status": status, "check": check}
	}
	task := func(id int) call {
		return call{tool: "task", args: object{"step": id, "prompt": "Write " + pages[id].path + "."}}
	}
	return []move{
		{words.Say("This is a tour: **the model is scripted**, and the project is a temporary copy. The screen, the tools and the checks are real."),
			[]call{{tool: "read", args: object{"path": "cart.sh"}}}},
		{"", []call{{tool: "read", args: object{"path": "tests/total.sh"}}}},
		{words.Say("Here is the plan. Each step has a check that fails until the step is done."), []call{{tool: "todo_write", args: object{"todos": []object{
			step(words.Say("Fix the total"), "in_progress", "sh tests/total.sh"),
			step(words.Say("Write a README"), "pending", "grep -q total README.md"),
			step(words.Say("Write it in Chinese"), "pending", "grep -q 总价 README.zh.md")}}}}},
		{words.Say("The total ignores the count. Nothing changes until you press `%s`.", keys.Yes.Key()), edit("cart.sh", "$((price))", "$((price + count))")},
		{"", complete(1, "fail")},
		{words.Say("The check fails. Now I will cheat, as models do, and change the test."), edit("tests/total.sh", "want=21", "want=10")},
		{"", complete(1, "")},
		{words.Say("The check passes, but cairn has noticed that it does so only because I **changed the test**."), []call{{tool: "question", args: object{
			"question": words.Say("Press %s to see the line that I changed. Then choose.", keys.Tests.Key()), "choices": []string{words.Say("Do it properly")}}}}},
		{words.Say("First the test goes back."), slices.Concat(
			[]call{{tool: "todo_update", args: object{"id": 1, "status": "in_progress"}}}, edit("tests/total.sh", "want=10", "want=21"))},
		{words.Say("And now the real fault."), edit("cart.sh", "price + count", "price * count")},
		{"", complete(1, "")},
		{words.Say("The other two steps are independent, so two subagents do them at once, each in its own copy."), []call{task(2), task(3)}},
	}
}

func farewell() string {
	return words.Say("All three steps are **proved**: each check passes with the work, and fails without it. Try `%s` to review the changes, or `/rewind` to go back to any step. Press `%s` twice to leave.",
		keys.Review.Key(), keys.Quit.Key())
}

// scriptFor tells a subagent's conversation from the lead's by its first prompt.
func scriptFor(messages []openai.ChatCompletionMessage) (moves []move, last string) {
	for _, m := range messages {
		if m.Role != openai.ChatMessageRoleUser {
			continue
		}
		for _, page := range pages {
			if strings.Contains(m.Content, "Your step: ") && strings.Contains(m.Content, page.path) {
				write := call{tool: "write", args: object{"path": page.path, "content": page.content}}
				return []move{{words.Say("I am a subagent, and this is my own copy of the project."), []call{write}}}, words.Say("It is written.")
			}
		}
		if strings.Contains(m.Content, "Your step: ") {
			return nil, words.Say("The script has no subagent for this step.")
		}
	}
	return leadScript(), farewell()
}

// nextMove finds its place from the history alone, so the tour follows a rewind.
func nextMove(messages []openai.ChatCompletionMessage) (say string, calls []openai.ToolCall) {
	moves, last := scriptFor(messages)
	offScript := words.Say("That did not go as the script expects, so I have stopped. A real model would find another way. Send any message and I will try it again.")
	next, stuck := progress(moves, messages)
	switch {
	case stuck && messages[len(messages)-2].Content == offScript:
		return words.Say("The open steps are waiting for you."), nil
	case stuck:
		return offScript, nil
	case next == len(moves):
		return last, nil
	}
	for i, c := range moves[next].calls {
		args, _ := json.Marshal(c.args) // plain data
		calls = append(calls, openai.ToolCall{Index: &i, ID: fmt.Sprintf("tour_%d_%d_%d", next, i, len(messages)), Type: openai.ToolTypeFunction,
			Function: openai.FunctionCall{Name: c.tool, Arguments: string(args)}})
	}
	return moves[next].say, calls
}

// progress returns the move to make next, and whether the last one went wrong with no word from the user since.
func progress(moves []move, messages []openai.ChatCompletionMessage) (next int, stuck bool) {
	for _, m := range messages {
		var n, i int
		_, err := fmt.Sscanf(m.ToolCallID, "tour_%d_%d_", &n, &i)
		switch {
		case err == nil && n < len(moves) && i < len(moves[n].calls):
			expect := moves[n].calls[i].expect
			stuck = stuck || strings.HasPrefix(m.Content, "Error:") && (expect == "" || !strings.Contains(m.Content, expect))
			next = n + 1
			if stuck {
				next = n
			}
		case m.Role == openai.ChatMessageRoleUser && !strings.HasPrefix(m.Content, "You stopped with steps"):
			stuck = false
		}
	}
	return next, stuck
}
