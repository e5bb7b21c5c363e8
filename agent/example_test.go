package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"go/token"
	"go/types"
	"log"

	"github.com/cairn/cairn/agent"
)

var calculator = agent.NewTool("calculator", "Evaluate an arithmetic expression.",
	func(_ context.Context, in struct{ Expression string }) (agent.Result, error) {
		value, err := types.Eval(token.NewFileSet(), nil, token.NoPos, in.Expression)
		if err != nil {
			return agent.Result{}, err
		}
		return agent.Result{Output: value.Value.String()}, nil
	})

var search = agent.NewTool("search", "Look a term up in the glossary.",
	func(_ context.Context, in struct{ Term string }) (agent.Result, error) {
		glossary := map[string]string{"precedence": "Brackets come first."}
		return agent.Result{Output: glossary[in.Term]}, nil
	})

// scripted stands in for a real model, such as model.Name("deepseek:deepseek-flash"), so that the
// examples run offline. It calls both tools and then reports what the calculator said.
var scripted = agent.ModelFunc(func(_ context.Context, req agent.Request) (agent.Message, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role == agent.RoleUser {
		return agent.Message{Calls: []agent.Call{
			{Name: "search", Args: json.RawMessage(`{"Term":"precedence"}`)},
			{Name: "calculator", Args: json.RawMessage(`{"Expression":"(15 * 23) + 42"}`)},
		}}, nil
	}
	if req.Schema != nil {
		return agent.Message{Text: `{"total":` + last.Text + `}`}, nil
	}
	return agent.Message{Text: "It is " + last.Text + "."}, nil
})

func ExampleAgent_Invoke() {
	a, err := agent.New(agent.Config{Model: scripted, Tools: []agent.Tool{calculator, search}})
	if err != nil {
		log.Fatal(err)
	}
	history, err := a.Invoke(context.Background(), "What is (15 * 23) + 42?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(history[len(history)-1].Text)
	// Output: It is 387.
}

func ExampleAgent_Stream() {
	a, err := agent.New(agent.Config{Model: scripted, Tools: []agent.Tool{calculator, search}})
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range a.Stream(context.Background(), "What is (15 * 23) + 42?") {
		if err != nil {
			log.Fatal(err)
		}
		switch event := event.(type) {
		case agent.ResultEvent:
			fmt.Println(event.Title, "→", event.Output)
		case agent.DoneEvent:
			fmt.Println(event.Text)
		}
	}
	// Output:
	// search → Brackets come first.
	// calculator → 387
	// It is 387.
}

// This middleware gives each thread three calls in all. Its count is checkpointed with the thread.
func ExampleMiddleware() {
	budget := agent.Middleware{
		WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
			var used int
			if err := run.Update("calls", &used, func() error { used++; return nil }); err != nil || used > 3 {
				return agent.Failf("no calls are left")
			}
			return next(ctx, call)
		},
	}
	a, err := agent.New(agent.Config{Model: scripted, Tools: []agent.Tool{calculator, search}, Middleware: []agent.Middleware{budget}})
	if err != nil {
		log.Fatal(err)
	}
	ctx, checkpointer := context.Background(), &agent.Memory{}
	for range 2 {
		thread, err := agent.OpenThread(ctx, checkpointer, "homework")
		if err != nil {
			log.Fatal(err)
		}
		history, _ := a.Invoke(ctx, "What is (15 * 23) + 42?", agent.WithThread(thread))
		fmt.Println(history[len(history)-2].Text)
	}
	// Output:
	// 387
	// Error: no calls are left
}

func ExampleExtract() {
	type sum struct {
		Total int `json:"total"`
	}
	a, err := agent.New(agent.Config{Model: scripted, Tools: []agent.Tool{calculator, search}})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := agent.Extract[sum](context.Background(), a, "What is (15 * 23) + 42?", agent.ProviderStrategy)
	fmt.Println(answer.Total, err)
	// Output: 387 <nil>
}
