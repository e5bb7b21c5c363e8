package runner

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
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
	mu    sync.Mutex // guards scope
	scope agent.Scope
}

func (s *commandScope) add(allow, deny []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scope.Allow, s.scope.Deny = slices.Concat(s.scope.Allow, allow), slices.Concat(s.scope.Deny, deny)
}

func (s *commandScope) get() agent.Scope {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scope
}

// commands expands the commands that the user types.
type commands struct {
	runner  *runner
	current *typedCommand
}

// expand puts a command's text in the prompt's place, for hooks and mentions to see.
func (c *commands) expand() agent.Middleware {
	return agent.Middleware{OnPrompt: func(ctx context.Context, _ *agent.Run, prompt *agent.Message) (err error) {
		c.current, err = c.find(ctx, prompt.Text)
		if c.current != nil {
			prompt.Text, prompt.Images = c.current.text, append(prompt.Images, c.current.images...)
		}
		return err
	}}
}

// runShell runs that command's inline shell.
func (c *commands) runShell() agent.Middleware {
	return agent.Middleware{OnPrompt: func(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
		if c.current == nil || c.current.Served != nil { // no server's text is run as shell
			return nil
		}
		text, err := c.run(ctx, run, c.current)
		prompt.Text = strings.Replace(prompt.Text, c.current.text, text, 1)
		return err
	}}
}

func (c *commands) find(ctx context.Context, typed string) (*typedCommand, error) {
	w := c.runner.shared.Workspace
	if err := w.AwaitPrompts(ctx, typed); err != nil {
		return nil, err
	}
	p, arguments, known := w.Guide.Typed(typed)
	if !known {
		return nil, nil
	}
	found := &typedCommand{Prompt: p, typed: typed, arguments: arguments}
	if p.Served == nil {
		found.text = c.fill(found, func(command string) string { return "!`" + command + "`" })
	} else if filled, err := w.FillPrompt(ctx, p, arguments); err != nil {
		return nil, err
	} else {
		found.text, found.images = filled.Text, filled.Images
	}
	if found.text == "" {
		return nil, notice.New("%s has no text to send", p.Path)
	}
	return found, nil
}

func (c *commands) fill(typed *typedCommand, shell func(command string) string) string {
	s := c.runner.shared
	return typed.Expand(typed.arguments, map[string]string{"CLAUDE_PROJECT_DIR": s.Workspace.Root(), "CLAUDE_SESSION_ID": s.Record.ID()}, shell)
}

func (c *commands) run(ctx context.Context, run *agent.Run, typed *typedCommand) (string, error) {
	if len(typed.Unused) > 0 {
		c.runner.notify(notice.New("%s: %v.", typed.Path, typed.Unused))
	}
	c.runner.commanded.add(typed.Allow, typed.Deny)
	text := c.fill(typed, func(command string) string {
		return strings.TrimRight(run.Call(ctx, "bash", map[string]string{"command": command}).Output, "\n")
	})
	if typed.Fork {
		report := run.Call(ctx, "task", taskArgs{Prompt: text, Agent: typed.Agent})
		text = typed.typed + "\n\nA subagent was given this command. Tell the user what it reports:\n" + report.Output
	}
	return text, ctx.Err()
}

// scopes returns what the run's commands and its kind of subagent allow and forbid, and those of the run that started it.
func (r *runner) scopes() []agent.Scope {
	own := []agent.Scope{r.named.scope(), r.commanded.get()}
	if r.parent == nil {
		return own
	}
	return append(r.parent.scopes(), own...)
}

// holdToScopes goes before the gate.
func (r *runner) holdToScopes() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, _ *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
		call.Scopes = slices.Concat(call.Scopes, r.scopes())
		return next(ctx, call)
	}}
}
