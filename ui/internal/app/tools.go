package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/conversation"
)

const (
	taskTool, questionTool = "task", "question"
	subagentPrompt         = "You are a subagent. Nobody can answer questions, and only your last message is seen: make it a complete, short report."
	mostChoices            = 9
)

// Question is the model's question to the user.
type Question struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty"`
}

func (a *App) question() agent.Tool {
	return agent.NewTool(questionTool, "Ask the user something that you cannot find out or decide.",
		func(ctx context.Context, q Question) (agent.Result, error) {
			if len(q.Choices) > mostChoices {
				return agent.Result{}, fmt.Errorf("offer at most %d choices", mostChoices)
			}
			answer := a.front.Choose(ctx, q)
			return agent.Result{Output: cmp.Or(answer, "The user gave no answer."), Title: q.Question + " " + answer}, nil
		}).WithoutEffects()
}

type taskArgs struct {
	Prompt string `json:"prompt"`
}

func (a *App) task(snapshots agent.Middleware) agent.Tool {
	tool := agent.NewTool(taskTool, "Give a self-contained job, such as a wide search, to a subagent that sees only the prompt. Several can run at once.",
		func(ctx context.Context, in taskArgs) (agent.Result, error) {
			result := agent.Result{Title: fmt.Sprintf("%.80s", strings.TrimSpace(in.Prompt))}
			subagent, err := a.assembleSubagent(snapshots)
			if err != nil {
				return result, err
			}
			parent := agent.RunFrom(ctx)
			// Providers reuse ids, which only each thread keeps apart.
			prefix := agent.CallID(ctx) + "/"
			var usage agent.Usage
			for event, runErr := range subagent.Stream(ctx, in.Prompt) {
				switch e := event.(type) {
				case agent.CallEvent:
					e.ID, e.Parent = prefix+e.ID, agent.CallID(ctx)
					parent.Emit(e)
				case agent.ProgressEvent:
					e.ID = prefix + e.ID
					parent.Emit(e)
				case agent.ResultEvent:
					e.ID = prefix + e.ID
					parent.Emit(e)
				case agent.UsageEvent:
					usage = usage.Add(e.Usage)
					parent.Emit(e)
				case agent.NoticeEvent, permit.Refusal, conversation.Changed:
					parent.Emit(e)
				case agent.DoneEvent:
					result.Output, err = e.Text, runErr
				}
			}
			return result, errors.Join(err, a.conversation.SaveUsage(usage))
		})
	tool.Parallel = true
	return tool.WithoutEffects()
}
