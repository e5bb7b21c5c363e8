package hook

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

// hooked returns a conversation with hooks, and the count of calls that reached its one tool.
func hooked(t *testing.T, hooks ...Hook) (*tooltest.Conversation, *int) {
	calls := 0
	say := agent.NewTool("say", "", func(_ context.Context, in struct{ Text string }) (agent.Result, error) {
		calls++
		return agent.Result{Output: in.Text}, nil
	})
	middleware, err := Middleware(hooks...)
	tooltest.Must(t, err)
	return tooltest.New(t, []agent.Tool{say}, middleware), &calls
}

func shell(event, dir, command string) Hook {
	return Hook{Event: event, Run: (&Shell{Dir: dir, Env: []string{"MODEL_KEY="}}).Command(command, 0)}
}

func say(text string) tooltest.Args { return tooltest.Args{"Text": text} }

func notices(c *tooltest.Conversation) string {
	var texts []string
	for _, notice := range tooltest.Events[agent.NoticeEvent](c) {
		texts = append(texts, notice.Text)
	}
	return strings.Join(texts, "\n")
}

func TestAPromptHookAddsOrBlocks(t *testing.T) {
	t.Setenv("MODEL_KEY", "hunter2")
	c, _ := hooked(t, shell(UserPromptSubmit, "", `if grep -q '"prompt":"bad"'; then echo no >&2; exit 2; fi; echo 补充$MODEL_KEY`))
	_, err := c.Prompt(t.Context(), "good")
	tooltest.Must(t, err)
	tooltest.Equal(t, c.Thread.Messages()[0].Text, "good\n\n补充")
	tooltest.Equal(t, notices(c), "A hook added to the prompt: 补充")
	_, err = c.Prompt(t.Context(), "bad")
	tooltest.Equal(t, errors.Is(err, Blocked("no")), true)
	tooltest.Equal(t, len(c.Thread.Messages()), 2)
}

func TestAGuardThatBlocksFailsOrHangsStopsTheCall(t *testing.T) {
	dir := t.TempDir()
	for want, hook := range map[string]Hook{
		"not today": shell(PreToolUse, dir, `grep -q 'a > b' && echo not today >&2; exit 2`),
		"code 7":    shell(PreToolUse, dir, "exit 7"),
		"timed out": {Event: PreToolUse, Run: (&Shell{Dir: dir}).Command("sleep 600 & echo $! > pid; wait", 500*time.Millisecond)},
		"from Go":   {Event: PreToolUse, Match: "other|SAY", Run: func(context.Context, Input) (string, error) { return "", Blocked("from Go") }},
	} {
		c, calls := hooked(t, hook)
		result := c.Run("say", say("a > b"))
		if *calls != 0 || result.Metadata["refused"] != true || !strings.Contains(result.Text, want) || !strings.Contains(notices(c), want) {
			t.Errorf("%s: %d calls, and %+v", want, *calls, result)
		}
	}
	tooltest.Equal(t, tooltest.Alive(tooltest.Get(dir+"/pid")), false)
}

func TestAGuardThatCannotRunStopsTheRun(t *testing.T) {
	for _, event := range []string{UserPromptSubmit, PreToolUse} {
		hook := shell(event, t.TempDir(), "./missing.sh")
		hook.ClaudeCode = true
		c, calls := hooked(t, hook)
		_, err := c.Prompt(t.Context(), "go", tooltest.Call("say", say("hi")))
		if *calls != 0 || err == nil || !strings.Contains(err.Error(), "remove the hook") {
			t.Errorf("%s: %d calls, and %v", event, *calls, err)
		}
	}
}

func TestAPromptGuardThatFailsHoldsThePrompt(t *testing.T) {
	c, _ := hooked(t, shell(UserPromptSubmit, "", "exit 1"))
	_, err := c.Prompt(t.Context(), "go")
	tooltest.Equal(t, errors.As(err, new(Blocked)), true)
	tooltest.Equal(t, len(c.Thread.Messages()), 0)
}

func TestWhatAHookLeavesRunningEndsWithItsShell(t *testing.T) {
	var s Shell
	pid, err := s.Command("sleep 600 >/dev/null 2>&1 & echo $!", 0)(t.Context(), Input{})
	tooltest.Must(t, err)
	tooltest.Equal(t, tooltest.Alive(pid), true)
	s.Close()
	tooltest.Equal(t, tooltest.Alive(pid), false)
}

func TestMatchIsForTheWholeName(t *testing.T) {
	hook := shell(PreToolUse, "", "exit 2")
	hook.Match = "sa"
	c, _ := hooked(t, hook)
	c.OK("say", say("hi"), "hi")
}

func TestAHookNeedNotReadItsInputOrStopTalking(t *testing.T) {
	c, _ := hooked(t, shell(PreToolUse, "", "true"), shell(PostToolUse, "", "seq 500000 >&2; exit 2"))
	out := c.OK("say", say(strings.Repeat("x", 1<<20)), "a hook says: 1\n2\n", "left out")
	tooltest.Equal(t, len(out) < 1<<20+2*maxOutput, true)
}

func TestPostToolUseSeesTheCallAndItsResult(t *testing.T) {
	dir := t.TempDir()
	c, _ := hooked(t, shell(PostToolUse, dir, "cat > seen"))
	tooltest.Equal(t, c.OK("say", say("hi")), "hi")
	cwd, _ := json.Marshal(dir)
	tooltest.Equal(t, tooltest.Get(dir+"/seen"), `{"hook_event_name":"PostToolUse","cwd":`+string(cwd)+
		`,"tool_name":"say","tool_input":{"Text":"hi"},"tool_response":{"output":"hi","error":false},"stop_hook_active":false,"tool_use_id":"`+c.Thread.Messages()[1].Calls[0].ID+`"}`+"\n")
}

func TestStopSendsTheModelBackThreeTimesARun(t *testing.T) {
	c, _ := hooked(t, shell(Stop, "", "echo keep going >&2; exit 2"))
	for range 2 {
		_, err := c.Prompt(t.Context(), "go")
		tooltest.Must(t, err)
		told := tooltest.Events[agent.UserEvent](c)[1:]
		if len(told) != 3 || told[0].Source != "hook" || !strings.Contains(told[2].Text, "keep going") || !strings.Contains(notices(c), "still objects") {
			t.Errorf("told %v", told)
		}
	}
}

func TestBadHooksAreNamed(t *testing.T) {
	run := new(Shell).Command("true", 0)
	for want, hook := range map[string]Hook{"Start": {Event: "Start", Run: run}, "a[": {Event: PreToolUse, Match: "a[", Run: run}, "nothing": {Event: Stop}} {
		if _, err := Middleware(hook); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}
