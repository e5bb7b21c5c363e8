// Package hook runs the user's own functions and commands at four points of a run.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
)

// The events that a hook can run at.
const (
	// UserPromptSubmit comes before a prompt is stored. What the hook returns joins the prompt.
	// Blocking ends the run with a [Blocked] error.
	UserPromptSubmit = "UserPromptSubmit"
	// PreToolUse comes before a call. Blocking refuses the call, and so does any other error.
	PreToolUse = "PreToolUse"
	// PostToolUse comes after a call that ran. Blocking adds the reason to its result.
	PostToolUse = "PostToolUse"
	// Stop comes when the model has answered. Blocking sends it back, three times a run at most.
	Stop = "Stop"
)

const (
	maxSendBacks = 3
	sentBackKey  = "hook:sent-back"
	noticeWidth  = 300
)

// Hook is a function to run at an event.
type Hook struct {
	Event string
	// Match is a regular expression for the whole name of a tool, in any case. Empty or "*" is every tool.
	Match string
	// Run blocks by returning a [Blocked]. Other errors are shown to the user.
	Run func(ctx context.Context, input Input) (string, error)
	// Around, if set, is given the call of Run as do, and must call that once.
	Around func(ctx context.Context, run *agent.Run, input Input, do func())
}

func (h Hook) call(ctx context.Context, run *agent.Run, input Input) (out string, err error) {
	if h.Around == nil {
		return h.Run(ctx, input)
	}
	h.Around(ctx, run, input, func() { out, err = h.Run(ctx, input) })
	return out, err
}

// Input is what a hook is told. A command gets it as JSON.
type Input struct {
	Event        string          `json:"hook_event_name"`
	Cwd          string          `json:"cwd"`
	Prompt       string          `json:"prompt,omitempty"`
	ToolName     string          `json:"tool_name,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolResponse *Response       `json:"tool_response,omitempty"`
	// SentBack says that a Stop hook has already sent the model back in this run.
	SentBack bool `json:"stop_hook_active"`
}

// Response is a call's result.
type Response struct {
	Output   string         `json:"output"`
	Metadata map[string]any `json:"metadata,omitempty"`
	Failed   bool           `json:"error"`
}

// Blocked is the error by which a hook blocks. Its text is the reason.
type Blocked string

func (b Blocked) Error() string { return cmp.Or(string(b), "no reason was given") }

type matched struct {
	Hook
	tools *regexp.Regexp
}

type hooks []matched

// Middleware returns middleware that runs hooks, in order.
func Middleware(list ...Hook) (agent.Middleware, error) {
	var all hooks
	var m agent.Middleware
	for _, hook := range list {
		if !slices.Contains([]string{UserPromptSubmit, PreToolUse, PostToolUse, Stop}, hook.Event) {
			return m, fmt.Errorf("unknown hook event %q: the events are UserPromptSubmit, PreToolUse, PostToolUse and Stop", hook.Event)
		}
		if hook.Run == nil {
			return m, fmt.Errorf("a %s hook has nothing to run", hook.Event)
		}
		if hook.Match == "" || hook.Match == "*" {
			hook.Match = ".*"
		}
		tools, err := regexp.Compile("(?i)^(?:" + hook.Match + ")$")
		if err != nil {
			return m, fmt.Errorf("the match %q of a %s hook is not a regular expression", hook.Match, hook.Event)
		}
		all = append(all, matched{hook, tools})
	}
	if len(all) > 0 {
		m = agent.Middleware{BeforeAgent: forgetSendBacks, OnPrompt: all.onPrompt, WrapTool: all.wrapTool, OnStop: all.onStop}
	}
	return m, nil
}

// fire runs the event's hooks until one blocks, and returns what they gave.
func (hs hooks) fire(ctx context.Context, run *agent.Run, input Input) (added []string, blocked error) {
	for _, hook := range hs {
		if hook.Event != input.Event || input.ToolName != "" && !hook.tools.MatchString(input.ToolName) {
			continue
		}
		input.Cwd, _ = os.Getwd()
		out, err := hook.call(ctx, run, input)
		switch out = strings.TrimSpace(out); {
		case errors.As(err, new(Blocked)):
			return nil, err
		case err != nil && input.Event == PreToolUse:
			return nil, Blocked("it failed: " + err.Error()) // a guard that is broken must not let calls by
		case err != nil && ctx.Err() == nil:
			notify(run, "A "+input.Event+" hook failed", err.Error())
		case err == nil && out != "":
			added = append(added, out)
		}
	}
	return added, nil
}

func notify(run *agent.Run, what, text string) {
	if text = strings.Join(strings.Fields(text), " "); text != "" {
		what += ": " + clip.Line(text, noticeWidth)
	}
	run.Emit(agent.NoticeEvent{Text: what})
}

func (hs hooks) onPrompt(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
	added, blocked := hs.fire(ctx, run, Input{Event: UserPromptSubmit, Prompt: prompt.Text})
	if blocked != nil {
		notify(run, "A hook blocked the prompt", blocked.Error())
		return fmt.Errorf("a hook blocked the prompt: %w", blocked)
	}
	for _, text := range added {
		notify(run, "A hook added to the prompt", text)
		prompt.Text += "\n\n" + text
	}
	return ctx.Err()
}

func (hs hooks) wrapTool(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
	input := Input{Event: PreToolUse, ToolName: call.Name, ToolInput: call.Args}
	if _, blocked := hs.fire(ctx, run, input); blocked != nil {
		result := agent.Refusef("interrupted before it started.")
		if ctx.Err() == nil {
			notify(run, "A hook blocked "+call.Name, blocked.Error())
			result = agent.Refusef("a hook blocked this call: %v", blocked)
		}
		result.Title = "blocked by a hook"
		return result
	}
	result := next(ctx, call)
	if result.Refused() || ctx.Err() != nil {
		return result
	}
	input.Event, input.ToolResponse = PostToolUse, &Response{result.Output, result.Metadata, result.Failed}
	if _, blocked := hs.fire(ctx, run, input); blocked != nil {
		notify(run, "A hook objected after "+call.Name, blocked.Error())
		result.Output += "\nThe call ran, but a hook says: " + blocked.Error()
	}
	return result
}

func forgetSendBacks(_ context.Context, run *agent.Run) error {
	var sentBack int
	if run.Load(sentBackKey, &sentBack); sentBack == 0 {
		return nil
	}
	return run.Save(sentBackKey, 0)
}

func (hs hooks) onStop(ctx context.Context, run *agent.Run) error {
	var sentBack int
	run.Load(sentBackKey, &sentBack)
	_, blocked := hs.fire(ctx, run, Input{Event: Stop, SentBack: sentBack > 0})
	if blocked == nil {
		return nil
	}
	if sentBack >= maxSendBacks {
		notify(run, "A Stop hook still objects after three tries", blocked.Error())
		return nil
	}
	notify(run, "A hook sent the model back", blocked.Error())
	return errors.Join(run.Save(sentBackKey, sentBack+1), run.Tell("hook", "A hook says that the work is not finished: "+blocked.Error()))
}
