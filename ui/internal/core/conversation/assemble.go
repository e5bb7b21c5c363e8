package conversation

import (
	"context"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// This file is the only place that orders the middleware.

// assemble returns the agent that the user talks to.
//
// A prompt passes: commands, hooks, points, plan, mentions, the commands' shell.
// A model that stops meets: steering, the user's subagents, plan, hooks, schema, the user's check, proofs.
func (t *turn) assemble(ctx context.Context) (*agent.Agent, error) {
	w := t.workspace
	tools := append(w.Kit.Tools(), t.taskTool())
	if t.front.interactive && !t.front.noQuestions {
		tools = append(tools, t.questionTool())
	}
	hooks := t.hooks()
	promptHooks := agent.Middleware{OnPrompt: hooks.OnPrompt}
	stopHooks := agent.Middleware{OnStop: hooks.OnStop}
	expandCommand, runCommand := t.commands()
	answer := t.structured
	if t.attempts > 1 {
		answer = t.attemptsInstead(t.attempts)
	}
	return t.newAgent(t.system(), tools,
		t.steer(), expandCommand, promptHooks, t.record.Points(), t.mergeWaiting(), t.delegations(), t.planConfig(ctx).Planner(),
		t.attachments(), w.Mentions(), runCommand, t.modeNotes(planModeNote), t.jobs(), t.endPause(), stopHooks, answer, t.finalCheck(), t.prover.middleware(),
		announceReplies())
}

// assembleSubagent returns an agent for one job in the lead's folder.
func (t *turn) assembleSubagent() (*agent.Agent, error) {
	return t.newAgent(t.system()+"\n\n"+subagentPrompt, t.workspace.Kit.Tools(),
		t.modeNotes(subagentPlanNote), agent.Middleware{OnStop: t.hooks().OnStop})
}

// assembleWorker returns an agent for a copy of the project. One that has the whole prompt may plan, as the lead would.
func (t *turn) assembleWorker(ctx context.Context) (*agent.Agent, error) {
	tools, stopHooks := t.workspace.Kit.Tools(), agent.Middleware{OnStop: t.hooks().OnStop}
	if t.assigned.ID != 0 {
		return t.newAgent(t.system()+"\n\n"+subagentPrompt, tools,
			t.steer(), t.modeNotes(subagentPlanNote), t.jobs(), stopHooks, t.finalCheck())
	}
	return t.newAgent(t.system(), tools,
		t.steer(), t.planConfig(ctx).Planner(), t.modeNotes(subagentPlanNote), t.jobs(), stopHooks, t.structured, t.finalCheck())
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
	middleware = append(middleware, t.scene(), noRepeats(), t.record.SavingUsage(), t.compaction(), t.rewrites(),
		t.engine.Meter.Middleware(cfg.MaxCost, model.IsFree()))
	built, err := agent.New(agent.Config{Model: model.Client, System: t.role.system(system), Tools: t.role.keep(tools),
		MaxRounds: cfg.MaxRounds, Middleware: middleware})
	return built, err
}

// guards is what every call passes, whoever makes it: cap, hooks, rules, permit, proofs, snapshot.
func (t *turn) guards() []agent.Middleware {
	w := t.workspace
	return []agent.Middleware{
		w.Kit.Cap(), t.inEditor(), t.commandRules(), t.callHooks(), w.NestedRules(t.front.notice),
		w.FreshRules(t.front.notice), t.passApprovedChecks(), w.Gate.Middleware(), w.Kit.SaveUnsaved(),
		w.Diagnostics(t.front.notice), t.prover.watchCalls(), t.record.Snapshots(w.Reach),
	}
}

func announceReplies() agent.Middleware {
	return agent.Middleware{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
		reply, err := next.Generate(ctx, req)
		if err == nil {
			req.Emit(protocol.Replied{})
		}
		return reply, err
	}}
}

func (t *turn) planConfig(ctx context.Context) todo.Config {
	stored := t.record
	return todo.Config{ReminderRounds: *t.Config().ReminderRounds, RunCheck: runCheck, OnChange: stored.Follow, Paused: t.paused,
		Changes:  func() int { return stored.Version(ctx) },
		Worked:   func(step todo.Step) bool { return stored.Changes(record.Point{Step: step.ID}) },
		Drafting: func() bool { return t.Mode() == permit.Plan }}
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
