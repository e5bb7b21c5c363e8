package conversation

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/core/protocol"
)

const mostChoices = 9

type questionArgs struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty"`
}

func (c *Conversation) questionTool() agent.Tool {
	tool := agent.NewTool("question", "Ask the user something that you cannot find out or decide.",
		func(ctx context.Context, q questionArgs) (agent.Result, error) {
			if len(q.Choices) > mostChoices {
				return agent.Result{}, fmt.Errorf("offer at most %d choices", mostChoices)
			}
			answer, _ := c.front.request(ctx, func(id protocol.RequestID) agent.Event {
				return protocol.Question{ID: id, Question: q.Question, Choices: q.Choices}
			}).(string)
			return agent.Result{Output: cmp.Or(answer, "The user gave no answer."), Title: q.Question + " " + answer}, nil
		})
	tool.Spellings = &agent.Spellings{Names: []string{"ask_user", "ask_user_question", "ask_followup_question"},
		Args: map[string][]string{"choices": {"options"}}, Remarks: []string{"header"}}
	return tool.WithoutEffects()
}
