package app

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/hook"
	"github.com/cairn/cairn/tools/permit"
)

const systemPrompt = "You are cairn, a coding agent in the user's terminal. Read code before you change it, make the smallest change that does the job, " +
	"and follow the project's conventions. Put independent calls in one reply. Never claim what you have not checked. " +
	"Answer briefly, in the user's language."

// assemble is the only place that orders the middleware.
//
// A call passes: cap, hooks, rules, permit, snapshot. A prompt passes: hooks, points, plan, mentions.
// A model that stops meets: steering, plan, hooks, schema, the user's check.
func (a *App) assemble(outcome *outcome) (*agent.Agent, error) {
	cfg := a.Config()
	hooks, stopHooks := a.hooks, agent.Middleware{OnStop: a.hooks.OnStop}
	hooks.OnStop = nil
	planner := todo.Config{ReminderRounds: *cfg.ReminderRounds, RunCheck: runCheck, Changes: a.conversation.Version,
		Drafting: func() bool { return a.Mode() == permit.Plan }}.Planner()
	snapshots := a.conversation.Snapshots(a.reach)
	tools := append(a.kit.Tools(), a.task(snapshots))
	if a.options.Interactive {
		tools = append(tools, a.question())
	}
	return agent.New(agent.Config{
		Model: a.model.client, System: a.system(), Tools: tools, MaxRounds: cfg.MaxRounds,
		Middleware: []agent.Middleware{
			a.kit.Cap(), a.readiness(outcome), a.steer(), hooks, a.conversation.Points(), planner, a.mentions(), a.modeNotes(),
			a.nestedRules(), a.gate.Middleware(), snapshots, stopHooks, a.structured, a.finalCheck(outcome), noRepeats(),
			a.compaction(), a.budget(),
		}})
}

// assembleSubagent gives a subagent the same tools under the same approvals, and no plan.
func (a *App) assembleSubagent(snapshots agent.Middleware) (*agent.Agent, error) {
	return agent.New(agent.Config{
		Model: a.model.client, System: a.system() + "\n\n" + subagentPrompt, MaxRounds: a.Config().MaxRounds,
		Tools: append(a.kit.Tools(), a.servers.Tools()...),
		Middleware: []agent.Middleware{
			a.kit.Cap(), {WrapTool: a.hooks.WrapTool}, a.modeNotes(), a.nestedRules(), a.gate.Middleware(), snapshots, noRepeats(),
			a.compaction(), a.budget(),
		}})
}

// system is the same for every request, so that providers' caches hit.
func (a *App) system() string {
	parts := []string{systemPrompt + fmt.Sprintf("\nProject: %s (%s)", a.Config().Project, runtime.GOOS)}
	for _, rules := range a.guide.Rules {
		parts = append(parts, rules.String())
	}
	if len(a.guide.Skills) > 0 {
		skills := "Skills. When one fits the task, read its file first:"
		for _, skill := range a.guide.Skills {
			skills += fmt.Sprintf("\n- %s: %s (%s)", skill.Name, skill.Description, skill.Path)
		}
		parts = append(parts, skills)
	}
	return strings.Join(parts, "\n\n")
}

func (a *App) compaction() agent.Middleware {
	return compact.Middleware(compact.Config{Window: a.model.client.Window, Keep: func(run *agent.Run) (keep string) {
		if plan := todo.Load(run.Thread); len(plan.Steps) > 0 {
			keep = "The plan:\n" + plan.String()
		}
		if a.Mode() == permit.Plan {
			keep += "\n" + planModeNote
		}
		return strings.TrimSpace(keep)
	}})
}

// resultLimit keeps one result to about a fifth of the window.
func (a *App) resultLimit() int {
	const largest, bytesPerToken = 30_000, 3
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.model == nil {
		return largest
	}
	return min(largest, a.model.client.Window()*bytesPerToken/5)
}

// reach says which files a call may change: those that it names, any if it names none, or none at all.
func (a *App) reach(ctx context.Context, effects agent.Effects) (paths []string, changes bool) {
	if effects.Action == agent.Writes || effects.Action == agent.Edits {
		return []string{a.kit.Abs(effects.Path)}, true
	}
	return nil, !a.gate.OnlyReads(ctx, effects)
}

func runCheck(ctx context.Context, step todo.Step) agent.Result {
	if step.CheckBy == todo.ByUser {
		ctx = permit.Approved(ctx)
	}
	return todo.CallBash(ctx, step)
}

func (a *App) commandHooks() (agent.Middleware, error) {
	var hooks []hook.Hook
	for _, h := range a.cfg.Hooks {
		hooks = append(hooks, hook.Hook{Event: h.Event, Match: h.Match, Run: hook.Command(a.cfg.Project, h.Command, seconds(h.Timeout), a.keyVariables)})
	}
	return hook.Middleware(hooks...)
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
