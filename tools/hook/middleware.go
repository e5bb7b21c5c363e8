package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

const (
	maxSendBacks = 3
	sentBackKey  = "hook:sent-back"
	// stoppedKey holds why a hook wants the run to end, until the calls of that reply have their results.
	stoppedKey = "hook:stopped"
)

// Middleware returns middleware that runs the hooks, in order. List it before the gate, which
// judges a call as the hooks leave it, and asks where one of them wants that.
func (s Set) Middleware() (agent.Middleware, error) {
	c, err := s.check()
	if err != nil || len(c.hooks) == 0 {
		return agent.Middleware{}, err
	}
	return agent.Middleware{BeforeAgent: forgetLastRun, OnPrompt: c.onPrompt, BeforeModel: endIfStopped, WrapTool: c.wrapTool, OnStop: c.onStop}, nil
}

func forgetLastRun(_ context.Context, run *agent.Run) (err error) {
	var sentBack int
	run.Load(sentBackKey, &sentBack)
	if sentBack != 0 {
		err = run.Save(sentBackKey, 0)
	}
	if stopReason(run) != "" {
		err = errors.Join(err, run.Save(stoppedKey, ""))
	}
	return err
}

func stopReason(run *agent.Run) (reason string) {
	run.Load(stoppedKey, &reason)
	return reason
}

func endIfStopped(_ context.Context, run *agent.Run) error {
	if reason := stopReason(run); reason != "" {
		return fmt.Errorf("a hook stopped the run: %w", Blocked(reason))
	}
	return nil
}

func (c checked) onPrompt(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
	o := c.fire(ctx, run, Input{Event: UserPromptSubmit, Prompt: prompt.Text})
	if o.blocked != nil && ctx.Err() == nil {
		c.notify(run, "A hook blocked the prompt", o.blocked.Error())
		return fmt.Errorf("a hook blocked the prompt: %w", o.blocked)
	}
	for _, text := range o.added {
		c.notify(run, "A hook added to the prompt", text)
		prompt.Text += "\n\n" + text
	}
	return ctx.Err()
}

func (c checked) wrapTool(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
	if err := endIfStopped(ctx, run); err != nil {
		return agent.Refusef("%v", err)
	}
	input := Input{Event: PreToolUse, ToolName: call.Name, ToolInput: call.Args, CallID: call.ID}
	before := c.fireAtCall(ctx, run, input)
	if before.blocked != nil {
		result := agent.Refusef("interrupted before it started.")
		if ctx.Err() == nil {
			c.notify(run, "A hook blocked "+call.Name, before.blocked.Error())
			result = agent.Refusef("a hook blocked this call: %v", before.blocked)
		}
		result.Title = "blocked by a hook"
		return result
	}
	if before.args != nil {
		c.notify(run, "A hook changed "+call.Name, string(before.args))
		call.Args, input.ToolInput = before.args, before.args
	}
	call.AskBecause = cmp.Or(before.ask, call.AskBecause)
	result := next(ctx, call)
	if result.Refused() || ctx.Err() != nil {
		return result
	}
	input.Event, input.ToolResponse = PostToolUse, &Response{result.Output, result.Metadata, result.Failed}
	outcomes := []outcome{before, c.fireAtCall(ctx, run, input)}
	if result.Failed {
		input.Event, input.Error = PostToolUseFailure, result.Output
		outcomes = append(outcomes, c.fireAtCall(ctx, run, input))
	}
	for _, o := range outcomes[1:] {
		if o.output != nil {
			c.notify(run, "A hook replaced the result of "+call.Name, "")
			result.Output = *o.output
		}
	}
	for _, o := range outcomes {
		result.Output += c.comments(run, call, o)
	}
	return result
}

func (c checked) fireAtCall(ctx context.Context, run *agent.Run, input Input) outcome {
	o := c.fire(ctx, run, input)
	if o.stopped != nil {
		_ = run.Save(stoppedKey, o.stopped.Error()) // storing the result meets the same error, and ends the run
	}
	return o
}

// comments returns what joins the result of a call that ran.
func (c checked) comments(run *agent.Run, call agent.Call, o outcome) (text string) {
	for _, added := range o.added {
		c.notify(run, "A hook added to the result of "+call.Name, added)
		text += "\nA hook adds: " + added
	}
	if o.blocked != nil {
		c.notify(run, "A hook objected after "+call.Name, o.blocked.Error())
		text += "\nThe call ran, but a hook says: " + o.blocked.Error()
	}
	return text
}

func (c checked) onStop(ctx context.Context, run *agent.Run) error {
	if err := endIfStopped(ctx, run); err != nil {
		return err
	}
	var sentBack int
	run.Load(sentBackKey, &sentBack)
	input := Input{Event: Stop, SentBack: sentBack > 0, Answer: lastAnswer(run)}
	if c.Agent != "" {
		input.Event = SubagentStop
	}
	o := c.fire(ctx, run, input)
	if c.OnObjection != nil {
		c.OnObjection(o.blocked != nil)
	}
	if o.stopped != nil {
		c.notify(run, "A hook ended the run", o.stopped.Error())
		return nil
	}
	if o.blocked != nil {
		o.added = append(o.added, "A hook says that the work is not finished: "+o.blocked.Error())
	}
	if len(o.added) == 0 {
		return nil
	}
	reason := cmp.Or(o.blocked, error(Blocked(o.added[0]))).Error()
	if sentBack >= maxSendBacks {
		c.notify(run, "A "+input.Event+" hook still objects after three tries", reason)
		return nil
	}
	c.notify(run, "A hook sent the model back", reason)
	return errors.Join(run.Save(sentBackKey, sentBack+1), run.Tell("hook", strings.Join(o.added, "\n\n")))
}

func lastAnswer(run *agent.Run) string {
	for _, message := range slices.Backward(run.Messages()) {
		if message.Role == agent.RoleAssistant {
			return message.Text
		}
	}
	return ""
}
