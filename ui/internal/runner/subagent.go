package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/workspace"
)

const (
	subagentPrompt   = "You are a subagent. Nobody can answer questions, and only your last message is seen: make it a complete, short report."
	subagentPlanNote = "Plan mode: change nothing. Look into the job, and report what you find."
)

type taskArgs struct {
	Prompt string `json:"prompt"`
	Agent  string `json:"agent,omitempty" jsonschema:"explore only reads"`
	Step   int    `json:"step,omitempty" jsonschema:"Id of an independent step: it is done in a copy, and merged and completed if its check passes"`
}

// tasks gives jobs to subagents.
type tasks struct{ runner *runner }

func (t tasks) tool() agent.Tool {
	tool := agent.NewTool("task", "Give a self-contained job, such as a wide search, to a subagent that sees only the prompt. Several can run at once."+
		t.runner.agentList(), t.run)
	tool.Parallel = true
	tool.Spellings = &agent.Spellings{Names: []string{"agent", "subagent"}, Args: map[string][]string{"agent": {"subagent_type", "agent_type"}},
		Remarks: []string{"description"}}
	return tool.WithoutEffects()
}

func (t tasks) run(ctx context.Context, in taskArgs) (agent.Result, error) {
	named, err := t.find(ctx, in.Agent)
	if err != nil {
		return agent.Result{}, err
	}
	defer named.release()
	lead, run := t.runner, agent.RunFrom(ctx)
	if in.Step != 0 {
		return steps{lead}.do(ctx, run, stepOrder{step: in.Step, prompt: in.Prompt, named: named})
	}
	stored, err := lead.shared.Record.Child()
	if err != nil {
		return agent.Result{}, err
	}
	child := lead.newChild(Subagent, named, lead.shared.Workspace, stored)
	child.shared.Prover, child.calls = lead.shared.Prover, lead.calls
	child.out = forwardTo(run, agent.CallID(ctx), agent.CallID(ctx)+"/")
	subagent, err := child.assembleSubagent()
	if err == nil {
		err = child.stream(ctx, subagent, in.Prompt)
	}
	result := agent.Result{Title: fmt.Sprintf("%.80s", strings.TrimSpace(in.Prompt)), Output: child.findings.text, Metadata: map[string]any{"conversation": stored.ID()}}
	return result, errors.Join(err, lead.shared.Record.Costs.Save(0, record.Work{Usage: child.findings.usage}), stored.Close())
}

// newChild returns a run of a new conversation, which reaches the same user.
func (r *runner) newChild(role Role, named namedAgent, w *workspace.Workspace, stored *record.Record) *runner {
	shared := &Shared{Engine: r.shared.Engine, Workspace: w, Record: stored, User: r.shared.User, Structured: r.shared.Structured, Lifetime: &Lifetime{}}
	settings := Settings{Config: r.cfg, Model: cmp.Or(named.model, r.model.First()), Check: func() string { return "" }}
	if named.MaxRounds > 0 {
		settings.Config.MaxRounds = min(r.cfg.MaxRounds, named.MaxRounds)
	}
	child := newRunner(shared, settings, role)
	if named.model == nil {
		child.model = r.model.Fork()
	}
	child.named, child.parent = named, r
	return child
}

// forwardTo passes on what the user should see of a subagent's run. Its own words stay in its own conversation.
// Its calls get a prefix, since providers reuse ids, which only each thread keeps apart.
func forwardTo(parent *agent.Run, callID, prefix string) func(agent.Event) {
	return func(event agent.Event) {
		switch e := event.(type) {
		case protocol.Call:
			e.ID = prefix + e.ID
			e.Parent = callID
			parent.Emit(e.CallEvent)
		case agent.ProgressEvent:
			e.ID = prefix + e.ID
			parent.Emit(e)
		case agent.ResultEvent:
			e.ID = prefix + e.ID
			parent.Emit(e)
		case protocol.Approval:
			e.CallID = prefix + e.CallID
			parent.Emit(e)
		case protocol.Usage:
			parent.Emit(e.UsageEvent)
		case agent.RetryEvent:
			if e.Error != "" {
				parent.Emit(agent.Notice(notice.New("A subagent is trying again: %s", errors.New(e.Error))))
			}
		case agent.NoticeEvent, permit.Refusal, ledger.Changed, protocol.Withdrawn:
			parent.Emit(e)
		}
	}
}
