package runner

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/ui/internal/frontend"
)

const mostChoices = 9

type questionArgs struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty"`
}

func questionTool(user *frontend.Link) agent.Tool {
	tool := agent.NewTool("question", "Ask the user something that you cannot find out or decide.",
		func(ctx context.Context, q questionArgs) (agent.Result, error) {
			if len(q.Choices) > mostChoices {
				return agent.Result{}, fmt.Errorf("offer at most %d choices", mostChoices)
			}
			answer := user.Requests.Ask(ctx, q.Question, q.Choices)
			return agent.Result{Output: cmp.Or(answer, "The user gave no answer."), Title: q.Question + " " + answer}, nil
		})
	tool.Spellings = &agent.Spellings{Names: []string{"ask_user", "ask_user_question", "ask_followup_question"},
		Args: map[string][]string{"choices": {"options"}}, Remarks: []string{"header"}}
	return tool.WithoutEffects()
}
