package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/core/protocol"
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

func (t *turn) taskTool() agent.Tool {
	tool := agent.NewTool("task", "Give a self-contained job, such as a wide search, to a subagent that sees only the prompt. Several can run at once."+t.agentList(), t.task)
	tool.Parallel = true
	tool.Spellings = &agent.Spellings{Names: []string{"agent", "subagent"}, Args: map[string][]string{"agent": {"subagent_type", "agent_type"}},
		Remarks: []string{"description"}}
	return tool.WithoutEffects()
}

func (t *turn) task(ctx context.Context, in taskArgs) (agent.Result, error) {
	role, err := t.roleNamed(ctx, in.Agent)
	if err != nil {
		return agent.Result{}, err
	}
	defer role.release()
	if in.Step != 0 {
		return t.stepTask(ctx, in, role)
	}
	child, err := t.newChild(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	ctx = child.take(ctx, role)
	result := agent.Result{Title: fmt.Sprintf("%.80s", strings.TrimSpace(in.Prompt)), Metadata: map[string]any{"conversation": child.record.ID()}}
	subagent, err := child.assembleSubagent()
	if err == nil {
		err = child.streamAgent(ctx, subagent, in.Prompt)
	}
	result.Output = child.done.Text
	return result, errors.Join(err, t.record.SaveUsage(child.usage), child.record.Close())
}

// newChild returns a run of a new conversation on the same workspace, whose calls show under the call in ctx.
func (t *turn) newChild(ctx context.Context) (*turn, error) {
	stored, err := t.record.Child()
	if err != nil {
		return nil, err
	}
	c := &Conversation{engine: t.engine, workspace: t.workspace, record: stored, front: t.front, cfg: t.Config(), model: t.currentModel()}
	child := c.newTurn()
	child.prover = t.prover
	child.out = forwardTo(agent.RunFrom(ctx), agent.CallID(ctx), agent.CallID(ctx)+"/")
	return child, nil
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
				parent.Emit(agent.NoticeEvent{Text: "A subagent is trying again: " + e.Error})
			}
		case agent.NoticeEvent, permit.Refusal, protocol.Changed, protocol.Withdrawn:
			parent.Emit(e)
		}
	}
}
