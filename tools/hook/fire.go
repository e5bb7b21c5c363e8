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

const noticeWidth = 300

type matched struct {
	Hook
	matcher *regexp.Regexp
}

// checked is a set whose hooks are known to be sound.
type checked struct {
	Set
	hooks []matched
}

func (s Set) check() (checked, error) {
	c := checked{Set: s}
	for _, hook := range s.Hooks {
		matcher, err := hook.matcher()
		if err != nil {
			return c, err
		}
		c.hooks = append(c.hooks, matched{hook, matcher})
	}
	return c, nil
}

// outcome is what the hooks of one event have decided together.
type outcome struct {
	added []string
	// blocked and stopped are a [Blocked], if they are set. What stops the run also blocks.
	blocked, stopped error
	// ask is the reason to ask the user about the call.
	ask string
	// args and output replace the call's own, if they are set.
	args   json.RawMessage
	output *string
}

// Fire runs the hooks of an event that [Set.Middleware] does not. It returns the context that they
// add, or the [Blocked] of one that objects. run may be nil.
func (s Set) Fire(ctx context.Context, run *agent.Run, input Input) (added string, err error) {
	c, err := s.check()
	if err != nil {
		return "", err
	}
	o := c.fire(ctx, run, input)
	return strings.Join(o.added, "\n\n"), o.blocked
}

// fire runs the event's hooks until one blocks.
func (c checked) fire(ctx context.Context, run *agent.Run, input Input) (o outcome) {
	defer c.maskOutcome(&o)
	input = c.describe(run, input)
	isGuard := input.Event == PreToolUse || input.Event == UserPromptSubmit
	for _, hook := range c.hooks {
		name, fits := hook.fits(ctx, input)
		if !fits {
			continue
		}
		out, err := hook.call(ctx, run, input, name)
		if err == nil {
			err = c.take(run, hook.Hook, input, out, &o)
		}
		switch {
		case errors.As(err, new(Blocked)):
			o.blocked = err
		case isGuard && cannotRun(err):
			o.stopped = Blocked("it cannot run: " + strings.TrimSuffix(err.Error(), ".") + ". Install its program and make that executable, or remove the hook; cairn doctor names its file.")
			o.blocked = o.stopped
		case isGuard && err != nil && !hook.excuses(err):
			o.blocked = Blocked("it failed: " + err.Error()) // a guard that is broken must let nothing by
		case err != nil && ctx.Err() == nil:
			c.notify(run, "A "+input.Event+" hook failed", err.Error())
		}
		if o.blocked != nil {
			return o
		}
		if o.args != nil {
			input.ToolInput = o.args
		}
	}
	return o
}

func (s Set) mask(text string) string {
	if s.Mask == nil {
		return text
	}
	return s.Mask(text)
}

func (c checked) maskOutcome(o *outcome) {
	for i, text := range o.added {
		o.added[i] = c.mask(text)
	}
	for _, reason := range []*error{&o.blocked, &o.stopped} {
		if *reason != nil {
			*reason = Blocked(c.mask((*reason).Error()))
		}
	}
}

// describe adds what every hook is told.
func (c checked) describe(run *agent.Run, input Input) Input {
	input.SessionID, input.Transcript, input.AgentType, input.Cwd = c.ID, c.Transcript, c.Agent, c.Dir
	if c.Dir == "" {
		input.Cwd, _ = os.Getwd()
	}
	if c.Mode != nil {
		input.Mode = c.Mode()
	}
	if c.Agent != "" && run != nil {
		input.AgentID = run.ID()
	}
	input.remark = func(text string) { c.remark(run, text) }
	return input
}

// fits reports whether the hook runs now, and for a call, by which of Claude Code's names it knows the tool.
func (h matched) fits(ctx context.Context, input Input) (name string, fits bool) {
	switch {
	case h.Event != input.Event:
		return "", false
	case h.Event == UserPromptSubmit || h.Event == Stop:
		return "", true
	case input.ToolName == "":
		return "", h.matcher.MatchString(cmp.Or(input.Source, input.Trigger, input.Reason, input.NotificationType, input.AgentType))
	case h.ClaudeCode && h.Event == PostToolUse && input.ToolResponse.Failed:
		return "", false
	}
	names := claudeNames(input.ToolName)
	i := slices.IndexFunc(names, h.matcher.MatchString)
	if i < 0 && !h.matcher.MatchString(input.ToolName) {
		return "", false
	}
	return names[max(i, 0)], h.If == nil || h.If(ctx, agent.Call{ID: input.CallID, Name: input.ToolName, Args: input.ToolInput})
}

func (h Hook) call(ctx context.Context, run *agent.Run, input Input, claudeName string) (out string, err error) {
	given := input
	if h.ClaudeCode {
		given = inClaudesWords(input, claudeName)
	}
	do := func() { out, err = h.Run(ctx, given) }
	if h.Around == nil {
		do()
	} else {
		h.Around(ctx, run, input, do)
	}
	return strings.TrimSpace(out), err
}

// take adds what a hook has returned to o.
func (c checked) take(run *agent.Run, hook Hook, input Input, out string, o *outcome) error {
	a, isAnswer, err := parseAnswer(out)
	if err != nil {
		return err
	}
	if !isAnswer {
		if out != "" && (input.Event == UserPromptSubmit || input.Event == SessionStart) {
			o.added = append(o.added, out)
		}
		return nil
	}
	if a.SystemMessage != "" {
		c.notify(run, "A hook says", a.SystemMessage)
	}
	if len(a.unused) > 0 {
		c.remark(run, fmt.Sprintf("cairn does not use this of a %s hook's answer: %s", input.Event, strings.Join(a.unused, ", ")))
	}
	if a.AdditionalContext != "" {
		o.added = append(o.added, a.AdditionalContext)
	}
	if a.Continue != nil && !*a.Continue {
		o.stopped = Blocked(a.StopReason)
		return o.stopped
	}
	if a.UpdatedInput != nil && input.Event == PreToolUse {
		if o.args, err = hook.ownArgs(input, a.UpdatedInput); err != nil {
			return err
		}
	}
	o.output = cmp.Or(a.output(), o.output)
	reason := cmp.Or(a.PermissionDecisionReason, a.Reason)
	switch a.verdict() {
	case "deny", "block":
		return Blocked(reason)
	case "ask":
		o.ask = "a hook asks about it: " + Blocked(reason).Error()
	case "allow", "approve":
		if input.Event == PreToolUse {
			c.remark(run, "A hook allowed a call. In cairn only the mode and the rules do that, so calls are judged as usual.")
		}
	case "":
	default:
		return fmt.Errorf("its decision is %.40q, and not allow, ask, deny or block", a.verdict())
	}
	return nil
}

func (c checked) notify(run *agent.Run, what, text string) {
	text = strings.Join(strings.Fields(c.mask(text)), " ")
	if text != "" {
		what += ": " + clip.Line(text, noticeWidth)
	}
	if run != nil {
		run.Emit(agent.NoticeEvent{Text: what})
	} else if c.Notice != nil {
		c.Notice(what)
	}
}

// remark is notify for what would be the same at every call.
func (c checked) remark(run *agent.Run, text string) {
	if c.Notice != nil {
		run = nil
	}
	c.notify(run, text, "")
}
