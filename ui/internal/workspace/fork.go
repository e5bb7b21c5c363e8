package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/snapshot"
)

// Fork returns the workspace for a copy of the project. It has the same mode, rules, hooks and servers. Close it when done.
func (w *Workspace) Fork(in *snapshot.Copy) (*Workspace, error) {
	fork, err := w.toolsIn(in, w.cfg.OutputDir())
	if err != nil {
		return nil, err
	}
	if fork.Gate, err = fork.newGate(w.ask); err != nil {
		fork.Close()
		return nil, err
	}
	return fork, nil
}

func (w *Workspace) toolsIn(in *snapshot.Copy, spill string) (_ *Workspace, err error) {
	fork := &Workspace{Guide: w.Guide, cfg: w.cfg, model: w.model, ask: w.ask, secrets: w.secrets, servers: w.servers, opened: w.opened, copy: in, original: w}
	fork.hookShell = fork.newHookShell()
	fork.Kit, err = fork.newKit(spill)
	return fork, err
}

// Here returns text with the project's path replaced by the copy's, if this is a fork.
func (w *Workspace) Here(text string) string {
	if w.copy == nil {
		return text
	}
	var here strings.Builder
	for {
		before, after, found := strings.Cut(text, w.cfg.Project)
		here.WriteString(before)
		if !found {
			return here.String()
		}
		if continuesName(before[max(0, len(before)-1):]) || continuesName(after[:min(1, len(after))]) {
			here.WriteString(w.cfg.Project)
		} else {
			here.WriteString(w.copy.Root)
		}
		text = after
	}
}

func continuesName(character string) bool {
	return character != "" && !strings.ContainsAny(character, "/ \t\n\"'`()=:;,&|<>")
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
func (w *Workspace) TryCheck(ctx context.Context, copies *snapshot.Copies, check string, tree snapshot.Tree) (proof.Trial, error) {
	in, err := copies.Take(ctx, tree)
	if err != nil {
		return proof.Trial{}, err
	}
	defer in.Release()
	journal := in.Journal("")
	before, err := journal.Snapshot(ctx)
	if err != nil {
		return proof.Trial{}, err
	}
	result, err := w.runIn(ctx, in, check)
	if err != nil || result.Refused() {
		return proof.Trial{}, cmp.Or(err, errors.New(result.Output))
	}
	after, err := journal.Snapshot(ctx)
	if err != nil {
		return proof.Trial{}, err
	}
	const timedOut = 124
	return proof.Trial{Passed: !result.Failed, TimedOut: result.Metadata["exit"] == timedOut, Output: result.Output, Wrote: snapshot.Paths(after.Since(before).Changes)}, nil
}

func (w *Workspace) runIn(ctx context.Context, in *snapshot.Copy, check string) (result agent.Result, err error) {
	fork, err := w.toolsIn(in, in.Temp) // its long output is no conversation's, and goes with the copy
	if err != nil {
		return result, err
	}
	defer fork.Close()
	gate, err := permit.New(permit.Config{Kit: fork.Kit, Original: w.Gate, Mode: permit.Auto, Deny: fork.guardsHere(w.cfg.Deny),
		NoSandbox: w.cfg.NoSandbox || tools.CheckSandbox() != nil})
	if err != nil {
		return result, err
	}
	return callAside(ctx, fork.Kit, gate, func(ctx context.Context, run *agent.Run) agent.Result {
		return run.Do(ctx, todo.CheckCall(todo.Step{Check: fork.Here(check), CheckBy: todo.ByUser}))
	})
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
