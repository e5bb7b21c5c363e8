package workspace

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/hook"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/secret"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
)

// Track runs do, and records what it changes as the work of the step that is in progress.
type Track func(ctx context.Context, run *agent.Run, call snapshot.Call, do func())

// Hooks returns the user's hooks, which the config has checked. What one changes after a call or an
// answer, as a formatter does, is tracked as the call's own work is.
func (w *Workspace) Hooks(track Track, notify func(error)) hook.Set {
	around := func(ctx context.Context, run *agent.Run, input hook.Input, do func()) {
		if note := w.Kit.TakeBackPlanted(); note != "" && run != nil {
			run.Emit(agent.NoticeEvent{Text: note})
		} else if note != "" {
			notify(errors.New(note))
		}
		call, changes := snapshot.Call{}, input.Event == hook.Stop || input.Event == hook.SubagentStop
		if input.ToolName != "" {
			call, changes = w.Reach(ctx, run.Effects(agent.Call{Name: input.ToolName, Args: input.ToolInput}))
		}
		if changes {
			track(ctx, run, snapshot.Call{Paths: call.Paths, Anywhere: true}, do)
		} else {
			do()
		}
	}
	set := hook.Set{Dir: w.Root(), Mode: func() string { return string(w.Gate.Mode()) }, Notice: func(text string) { notify(errors.New(text)) }, Mask: w.Kit.Mask}
	for _, h := range w.cfg.Hooks {
		set.Hooks = append(set.Hooks, hook.Hook{Event: h.Event, Match: h.Match, Run: w.hookCommand(h), Around: around,
			If: w.hookCondition(h.If), ClaudeCode: h.ClaudeCode})
	}
	return set
}

func (w *Workspace) newHookShell() *hook.Shell {
	return &hook.Shell{Dir: w.Root(), Env: secret.Pass(w.cfg.PassEnv)}
}

func (w *Workspace) hookCommand(h config.Hook) func(context.Context, hook.Input) (string, error) {
	run := w.hookShell.Command(h.Command, config.Seconds(h.Timeout))
	return func(ctx context.Context, input hook.Input) (string, error) {
		out, err := run(ctx, input)
		if err != nil && h.FailureBlocks && !errors.As(err, new(hook.Blocked)) {
			err = hook.Blocked("it failed: " + err.Error())
		}
		return out, err
	}
}

func (w *Workspace) hookCondition(rule string) func(context.Context, agent.Call) bool {
	if rule == "" {
		return nil
	}
	return func(ctx context.Context, call agent.Call) bool { return w.Gate.Matches(ctx, call, rule) }
}

// hookLines returns the hooks' commands as the gate can read them, which knows no variables.
func (w *Workspace) hookLines() (lines []string) {
	var here []string
	for _, variable := range []string{"CLAUDE_PROJECT_DIR", "CAIRN_PROJECT_DIR"} {
		here = append(here, "$"+variable, ".", "${"+variable+"}", ".", "${"+variable+":-.}", ".")
	}
	for _, h := range w.cfg.Hooks {
		lines = append(lines, strings.NewReplacer(here...).Replace(h.Command))
	}
	return lines
}

// announcing runs the Notification hooks for as long as a question is open.
func (w *Workspace) announcing(ask Ask) Ask {
	if ask == nil {
		return nil
	}
	return func(ctx context.Context, q permit.Question) permit.Answer {
		run := agent.RunFrom(ctx)
		hooks := w.Hooks(nil, nil)
		hooks.ID = run.ID()
		open, answered := context.WithCancel(ctx)
		var firing sync.WaitGroup
		firing.Go(func() {
			input := hook.Input{Event: hook.Notification, NotificationType: "permission_prompt", Message: "cairn needs your approval for " + q.Tool}
			_, _ = hooks.Fire(open, run, input) // there is nothing for it to block
		})
		defer firing.Wait()
		defer answered()
		return ask(ctx, q)
	}
}
