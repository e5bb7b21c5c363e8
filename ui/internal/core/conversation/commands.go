package conversation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/guide"
)

// typedCommand is the command or the skill that a prompt such as "/review a.go" names.
type typedCommand struct {
	guide.Prompt
	typed, arguments string
	// text is what it stands for before its shell has run.
	text   string
	images []agent.Image
}

// commandScope is what the commands of one run allow and forbid.
type commandScope struct {
	mu sync.Mutex
	permit.Scope
}

// commands returns the two halves of expanding a command. The first puts its text in the prompt's
// place, for hooks and mentions to see. The second runs its inline shell, which waits until no hook
// has blocked the prompt and the point to rewind to is set.
func (t *turn) commands() (expand, run agent.Middleware) {
	var current *typedCommand
	expand.OnPrompt = func(ctx context.Context, _ *agent.Run, prompt *agent.Message) (err error) {
		current, err = t.findCommand(ctx, prompt.Text)
		if current != nil {
			prompt.Text, prompt.Images = current.text, append(prompt.Images, current.images...)
		}
		return err
	}
	run.OnPrompt = func(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
		if current == nil || current.Served != nil { // no server's text is run as shell
			return nil
		}
		text, err := t.runCommand(ctx, run, current)
		prompt.Text = strings.Replace(prompt.Text, current.text, text, 1)
		return err
	}
	return expand, run
}

func (t *turn) findCommand(ctx context.Context, typed string) (*typedCommand, error) {
	if err := t.workspace.AwaitPrompts(ctx, typed); err != nil {
		return nil, err
	}
	p, arguments, found := t.workspace.Guide.Typed(typed)
	if !found {
		return nil, nil
	}
	c := &typedCommand{Prompt: p, typed: typed, arguments: arguments}
	if p.Served == nil {
		c.text = t.expand(c, func(command string) string { return "!`" + command + "`" })
	} else if filled, err := t.workspace.FillPrompt(ctx, p, arguments); err != nil {
		return nil, err
	} else {
		c.text, c.images = filled.Text, filled.Images
	}
	if c.text == "" {
		return nil, fmt.Errorf("%s has no text to send", p.Path)
	}
	return c, nil
}

func (t *turn) expand(c *typedCommand, shell func(command string) string) string {
	return c.Expand(c.arguments, map[string]string{"CLAUDE_PROJECT_DIR": t.workspace.Root(), "CLAUDE_SESSION_ID": t.record.ID()}, shell)
}

func (t *turn) runCommand(ctx context.Context, run *agent.Run, c *typedCommand) (string, error) {
	if len(c.Unused) > 0 {
		t.front.notice(fmt.Sprintf("%s: %v.", c.Path, c.Unused))
	}
	t.commanded.mu.Lock()
	t.commanded.Allow = slices.Concat(t.commanded.Allow, c.Allow)
	t.commanded.Deny = slices.Concat(t.commanded.Deny, c.Deny)
	t.commanded.mu.Unlock()
	text := t.expand(c, func(command string) string {
		return strings.TrimRight(run.Call(ctx, "bash", map[string]string{"command": command}).Output, "\n")
	})
	if c.Fork {
		report := run.Call(ctx, "task", taskArgs{Prompt: text, Agent: c.Agent})
		text = c.typed + "\n\nA subagent was given this command. Tell the user what it reports:\n" + report.Output
	}
	return text, ctx.Err()
}

// commandRules goes before the gate, and holds each call to what the run's commands allow and forbid.
func (t *turn) commandRules() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, _ *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		t.commanded.mu.Lock()
		scope := t.commanded.Scope
		t.commanded.mu.Unlock()
		return next(permit.Within(ctx, scope), call)
	}}
}
