// Package hook runs the user's own functions and commands at fixed points of a conversation.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// The events that [Middleware] fires.
const (
	// UserPromptSubmit comes before a prompt is stored. What the hook returns joins the prompt.
	// Blocking ends the run with a [Blocked] error, and so does any other error.
	UserPromptSubmit = "UserPromptSubmit"
	// PreToolUse comes before a call. Blocking refuses the call, and so does any other error.
	PreToolUse = "PreToolUse"
	// PostToolUse comes after a call that ran. Blocking adds the reason to its result.
	PostToolUse = "PostToolUse"
	// PostToolUseFailure is PostToolUse for the calls that failed.
	PostToolUseFailure = "PostToolUseFailure"
	// Stop comes when the model has answered. Blocking sends it back, three times a run at most.
	Stop = "Stop"
	// SubagentStop takes the place of Stop in a [Set] that has an Agent.
	SubagentStop = "SubagentStop"
)

// The events that only the program around the loop knows of. It passes them to [Set.Fire].
const (
	SessionStart  = "SessionStart"
	SessionEnd    = "SessionEnd"
	SubagentStart = "SubagentStart"
	PreCompact    = "PreCompact"
	Notification  = "Notification"
)

var events = []string{SessionStart, UserPromptSubmit, PreToolUse, Notification, PostToolUse, PostToolUseFailure,
	SubagentStart, SubagentStop, PreCompact, Stop, SessionEnd}

// Hook is a function to run at an event.
type Hook struct {
	Event string
	// Match is a regular expression for the whole name of a tool, in any case. Empty or "*" is every tool.
	// At other events it is for the input's Source, Trigger, Reason, NotificationType or AgentType.
	Match string
	// Run blocks by returning a [Blocked]. Other errors are shown to the user. It may also return
	// an answer in Claude Code's JSON, which can block, ask, add context, change a call or stop the run.
	Run func(ctx context.Context, input Input) (string, error)
	// Around, if set, is given the call of Run as do, and must call that once.
	Around func(ctx context.Context, run *agent.Run, input Input, do func())
	// If, if set, picks among the calls that Match fits.
	If func(ctx context.Context, call agent.Call) bool
	// ClaudeCode marks a hook that was written for that program. Run gets its names for tools and
	// arguments, and Match and exit codes mean what they do there.
	ClaudeCode bool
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

	SessionID  string `json:"session_id,omitempty"`
	Transcript string `json:"transcript_path,omitempty"`
	Mode       string `json:"permission_mode,omitempty"`
	AgentID    string `json:"agent_id,omitempty"`
	AgentType  string `json:"agent_type,omitempty"`
	CallID     string `json:"tool_use_id,omitempty"`
	// Error is the result of a call that failed, at PostToolUseFailure.
	Error string `json:"error,omitempty"`
	// Answer is the model's last message, at Stop and SubagentStop.
	Answer string `json:"last_assistant_message,omitempty"`
	// Source, Reason and Trigger say what brought on SessionStart, SessionEnd and PreCompact.
	Source           string `json:"source,omitempty"`
	Reason           string `json:"reason,omitempty"`
	Trigger          string `json:"trigger,omitempty"`
	Message          string `json:"message,omitempty"`
	NotificationType string `json:"notification_type,omitempty"`

	// extra are fields that a command gets besides these, or in their place.
	extra map[string]any
	// remark tells the user something that is no failure of the hook.
	remark func(string)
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

// Set is the hooks of one conversation, with what they are told of it. Only Hooks is required.
type Set struct {
	Hooks []Hook
	// Dir is the project's folder. The default is the working directory.
	Dir string
	// ID names the conversation, and Transcript is the file that holds it.
	ID, Transcript string
	// Agent is the name of the subagent whose run this is, if it is one's.
	Agent string
	// Mode returns the gate's mode.
	Mode func() string
	// Notice takes the remarks that need not be made twice, and all that are made outside a run.
	Notice func(string)
	// Mask takes the secrets out of what hooks say.
	Mask func(string) string
	// OnObjection, if set, hears each time that the model stops whether a hook objects.
	OnObjection func(objects bool)
}

// Middleware returns middleware that runs hooks, in order.
func Middleware(list ...Hook) (agent.Middleware, error) { return Set{Hooks: list}.Middleware() }

// matcher checks the hook, and returns the expression for what it runs at.
func (h Hook) matcher() (*regexp.Regexp, error) {
	if !slices.Contains(events, h.Event) {
		return nil, fmt.Errorf("unknown hook event %q: the events are %s", h.Event, strings.Join(events, ", "))
	}
	if h.Run == nil {
		return nil, fmt.Errorf("a %s hook has nothing to run", h.Event)
	}
	pattern := h.Match
	if pattern == "" || pattern == "*" {
		pattern = ".*"
	} else if h.ClaudeCode {
		pattern = claudePattern(pattern)
	}
	matcher, err := regexp.Compile("(?i)^(?:" + pattern + ")$")
	if err != nil {
		return nil, fmt.Errorf("the match %q of a %s hook is not a regular expression", h.Match, h.Event)
	}
	return matcher, nil
}
