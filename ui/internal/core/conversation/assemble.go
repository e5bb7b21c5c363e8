package conversation

import (
	"context"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
)

// This file is the only place that orders the middleware.

// assemble returns the agent that the user talks to.
//
// A prompt passes: commands, hooks, points, plan, mentions, the commands' shell.
// A model that stops meets: steering, plan, hooks, schema, the user's check.
func (t *turn) assemble() (*agent.Agent, error) {
	w := t.workspace
	tools := append(w.Kit.Tools(), t.taskTool())
	if t.front.interactive {
		tools = append(tools, t.questionTool())
	}
	hooks := t.hooks()
	promptHooks := agent.Middleware{OnPrompt: hooks.OnPrompt}
	stopHooks := agent.Middleware{OnStop: hooks.OnStop}
	expandCommand, runCommand := t.commands()
	return t.newAgent(t.system(), tools,
		t.steer(), expandCommand, promptHooks, t.record.Points(), t.planConfig().Planner(), w.Mentions(), runCommand,
		t.modeNotes(planModeNote), t.jobs(), t.endPause(), stopHooks, t.structured, t.finalCheck())
}

// newAgent puts what every agent has around the middleware of its role.
func (t *turn) newAgent(system string, tools []agent.Tool, role ...agent.Middleware) (*agent.Agent, error) {
	cfg, model := t.Config(), t.currentModel()
	var built *agent.Agent
	arrivals := agent.Middleware{
		BeforeModel: func(_ context.Context, run *agent.Run) error {
			t.front.showNotices(run.Emit)
			return nil
		},
		AfterAgent: func(_ context.Context, run *agent.Run) error {
			t.front.showNotices(run.Emit)
			return nil
		},
	}
	servers := t.workspace.ServerTools(func() *agent.Registry { return built.Tools() }, t.role.offers, t.front.notice)
	middleware := append(t.guards(), model.Middleware(t.front.notice), servers, arrivals)
	middleware = append(middleware, role...)
	middleware = append(middleware, noRepeats(), t.record.SavingUsage(), t.compaction(), t.engine.Meter.Middleware(cfg.MaxCost, t.front.notice))
	built, err := agent.New(agent.Config{Model: model.Client, System: t.role.system(system), Tools: t.role.keep(tools),
		MaxRounds: cfg.MaxRounds, Middleware: middleware})
	return built, err
}

// guards is what every call passes, whoever makes it: cap, hooks, rules, permit, snapshot.
func (t *turn) guards() []agent.Middleware {
	w := t.workspace
	return []agent.Middleware{
		w.Kit.Cap(), t.commandRules(), t.callHooks(), w.NestedRules(t.front.notice),
		w.FreshRules(t.front.notice), t.passApprovedChecks(), w.Gate.Middleware(), t.record.Snapshots(w.Reach),
	}
}

func (t *turn) planConfig() todo.Config {
	return todo.Config{ReminderRounds: *t.Config().ReminderRounds, RunCheck: runCheck, Changes: t.record.Version, OnChange: t.record.Follow,
		Paused: t.paused, Drafting: func() bool { return t.Mode() == permit.Plan }}
}

func (t *turn) compaction() agent.Middleware {
	return compact.Middleware(compact.Config{Window: t.currentModel().Window, Before: t.beforeCompaction, Keep: func(run *agent.Run) (keep string) {
		if plan := todo.Load(run.Thread); len(plan.Steps) > 0 {
			keep = "The plan:\n" + plan.String()
		}
		if t.Mode() == permit.Plan {
			keep += "\n" + planModeNote
		}
		return strings.TrimSpace(keep)
	}})
}
