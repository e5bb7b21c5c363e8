package workspace

import (
	"context"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/copies"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/snapshot"
)

// Fork returns the workspace for a copy of the project. It has the same mode, rules, hooks and servers. Close it when done.
func (w *Workspace) Fork(in *copies.Copy) (_ *Workspace, err error) {
	fork := &Workspace{Guide: w.Guide, cfg: w.cfg, model: w.model, ask: w.ask, secrets: w.secrets, servers: w.servers, opened: w.opened, copy: in, original: w}
	fork.hookShell = fork.newHookShell()
	fork.hookShell.Start = in.Start
	if fork.Kit, err = tools.New(fork.kitConfig()); err != nil {
		return nil, err
	}
	if fork.Gate, err = fork.newGate(w.ask); err != nil {
		fork.Close()
		return nil, err
	}
	return fork, nil
}

// Here returns text with the project's path replaced by the one that a fork's commands find their copy at.
func (w *Workspace) Here(text string) string {
	if w.copy == nil {
		return text
	}
	return w.copy.Here(text)
}

func (w *Workspace) rulesHere(rules []string) (here []string) {
	for _, rule := range rules {
		here = append(here, rule)
		if w.Here(rule) != rule {
			here = append(here, w.Here(rule))
		}
	}
	return here
}

// guardsHere returns the rules for commands that name the project, as they read in the copy. Its gate inherits the rest.
func (w *Workspace) guardsHere(rules []string) []string {
	return w.rulesHere(slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return !permit.Names(rule, "bash") }))
}

// TryCheck runs a check, which has run in the project, in a copy that holds tree. It asks nobody and runs no hook,
// but deny rules hold, and so does the sandbox wherever there is one.
func (w *Workspace) TryCheck(ctx context.Context, lender *copies.Lender, check string, tree snapshot.Tree) (proof.Trial, error) {
	if err := w.Gate.Forbids(ctx, check); err != nil {
		return proof.Trial{}, err
	}
	trials := tools.Trials{Copies: lender, Config: w.kitConfig(), NoSandbox: w.cfg.NoSandbox, Network: w.cfg.ProofNetwork}
	trial, err := trials.Try(ctx, check, tree)
	return proof.Trial{Passed: trial.Passed, TimedOut: trial.TimedOut, Output: trial.Output, Wrote: trial.Wrote, Elsewhere: trial.Elsewhere}, err
}

// callAside makes a call that passes a gate, and belongs to no conversation.
func callAside(ctx context.Context, kit *tools.Kit, gate *permit.Gate, call func(context.Context, *agent.Run) agent.Result) (result agent.Result, err error) {
	thread, err := agent.OpenThread(ctx, &agent.Memory{}, "aside")
	if err != nil {
		return result, err
	}
	config := agent.Config{Tools: kit.Tools(), Middleware: []agent.Middleware{gate.Middleware()}}
	err = agent.Perform(ctx, config, thread, func(agent.Event) {}, func(ctx context.Context, run *agent.Run) error {
		result = call(ctx, run)
		return ctx.Err()
	})
	return result, err
}
