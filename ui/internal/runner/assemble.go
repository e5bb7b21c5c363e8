package runner

import (
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
)

// This file is the only place that orders the middleware.

// assembleLead returns the agent that the user talks to. keepsPlan keeps a finished plan through the prompt.
func (r *runner) assembleLead(prompt Prompt, keepsPlan bool) (*agent.Agent, error) {
	s, w := r.shared, r.shared.Workspace
	tools := append(w.Kit.Tools(), tasks{r}.tool())
	if s.User.Interactive && !s.User.NoQuestions {
		tools = append(tools, questionTool(s.User))
	}
	plan := r.planConfig()
	plan.KeepsPlan = keepsPlan
	hooks, commands := hooks{r}, &commands{runner: r}
	structured, answers := s.Structured, agent.Middleware{}
	if prompt.Attempts > 1 {
		structured, answers = agent.Middleware{}, attemptsFirst(r, prompt.Attempts)
	}

	// Hooks see the prompt with its command expanded, and before its rewind point is set.
	beforePoint := []agent.Middleware{s.Steering.middleware(), r.finishReply(), commands.expand(), hooks.onPrompt(), s.Record.Ledger.Tracker.Marks()}
	// Work that subagents have done comes in before the plan would send the model to do it.
	planning := []agent.Middleware{steps{r}.mergePending(), delegations(r), plan.Planner(), modeNotes(w.Gate, planModeNote)}
	// What runs for a prompt waits until no hook has blocked that, and its point is set.
	afterPoint := []agent.Middleware{r.noteModel(), whileAway(w), attachments(w, prompt), w.Mentions(), w.NamedFiles(func() bool { return !r.isBrief() && prompt.Attempts <= 1 }),
		commands.runShell(), jobs(s.User, w.Kit), endPause(s), answers}
	// The first that sends the model back wins, so the verdicts come last.
	beforeStop := []agent.Middleware{hooks.onStop(), structured, r.goal.middleware(), newUnplanned(r, prompt.Text).middleware(), (&verdicts{runner: r}).middleware()}
	return r.newAgent(systemFor(w), tools, slices.Concat(beforePoint, planning, afterPoint, beforeStop))
}

// assembleSubagent returns an agent for one job in the lead's folder.
func (r *runner) assembleSubagent() (*agent.Agent, error) {
	w := r.shared.Workspace
	return r.newAgent(systemFor(w)+"\n\n"+subagentPrompt, w.Kit.Tools(), []agent.Middleware{modeNotes(w.Gate, subagentPlanNote), hooks{r}.onStop()})
}

// assembleWorker returns an agent for a copy of the project. One that has the whole prompt may plan, as the lead would.
func (r *runner) assembleWorker(wholePrompt bool) (*agent.Agent, error) {
	s, w := r.shared, r.shared.Workspace
	system, planner, structured := systemFor(w)+"\n\n"+subagentPrompt, agent.Middleware{}, agent.Middleware{}
	if wholePrompt {
		system, planner, structured = systemFor(w), r.planConfig().Planner(), s.Structured
	}
	return r.newAgent(system, w.Kit.Tools(), []agent.Middleware{
		s.Steering.middleware(), planner, modeNotes(w.Gate, subagentPlanNote), jobs(s.User, w.Kit), hooks{r}.onStop(), structured, r.goal.middleware()})
}

// newAgent puts what every agent has around the middleware of its role.
func (r *runner) newAgent(system string, tools []agent.Tool, ofRole []agent.Middleware) (built *agent.Agent, err error) {
	servers := r.shared.Workspace.ServerTools(func() *agent.Registry { return built.Tools() }, r.named.offers, r.notify)
	built, err = agent.New(agent.Config{Model: r.model, System: r.named.system(system), Tools: r.named.keep(tools), MaxRounds: r.cfg.MaxRounds,
		Middleware: slices.Concat(
			r.guards(), // outermost: every call passes them
			[]agent.Middleware{r.model.Middleware(r.shared.User.Notices.AddText, r.offerToWait), r.modelsTools(), servers, showNotices(r.shared.User)}, // what a round waits for, and what that has to say
			ofRole,
			r.aroundModel(compact.Middleware(r.compaction()), rewrites(r)), // innermost: they see the request as it is sent
		)})
	return built, err
}

// guards is what every call passes, whoever makes it.
func (r *runner) guards() []agent.Middleware {
	w := r.shared.Workspace
	takePatches, holdPatches := w.Kit.Patches()
	return slices.Concat(
		// A patch that comes as a command is no command, so it is turned into calls of its own first.
		[]agent.Middleware{takePatches},
		// Outermost, so that whatever is added to a result is masked and capped too.
		[]agent.Middleware{w.Kit.Cap()},
		// Hooks may change a call, so the gate judges it after them.
		[]agent.Middleware{r.holdToScopes(), hooks{r}.onCalls(), w.NestedRules(r.notify), w.FreshRules(r.notify), r.passApprovedChecks(), w.Gate.Middleware(), holdPatches},
		// Only a call that runs gets this far. The snapshot is nearest to it, and so holds no wait for the user.
		[]agent.Middleware{w.Kit.SaveUnsaved(), w.Diagnostics(r.notify), r.calls.middleware(), r.shared.Record.Ledger.Tracker.Snapshots(w.Reach)},
	)
}

// aroundModel is what every request passes. fitting may change it, and make requests of its own, which are stored and metered.
func (r *runner) aroundModel(fitting ...agent.Middleware) []agent.Middleware {
	return slices.Concat(
		[]agent.Middleware{r.fitPrompt(), scene(r), noRepeats(), r.shared.Record.Costs.SaveExtras()},
		fitting,
		[]agent.Middleware{r.shared.Engine.Meter.Middleware(r.cfg.MaxCost, r.model.IsFree)},
	)
}
