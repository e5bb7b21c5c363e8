package todo_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
)

// A step's check runs through whichever tool is named bash.
func ExamplePlanner() {
	bash := agent.NewTool("bash", "Run a command.", func(_ context.Context, in struct {
		Command string `json:"command"`
	}) (agent.Result, error) {
		fmt.Println("$", in.Command)
		return agent.Result{Output: "ok"}, nil
	})
	script := []agent.Message{
		{Calls: []agent.Call{{Name: "todo_write", Args: []byte(`{"todos":[{"content":"Fix it","status":"in_progress","check":"go test"}]}`)}}},
		{Calls: []agent.Call{{Name: "todo_update", Args: []byte(`{"id":1,"status":"completed"}`)}}},
		{Text: "Fixed."},
	}
	model := agent.ModelFunc(func(_ context.Context, req agent.Request) (agent.Message, error) { return script[req.Round-1], nil })

	a, err := agent.New(agent.Config{Model: model, Tools: []agent.Tool{bash}, Middleware: []agent.Middleware{todo.Planner()}})
	if err != nil {
		log.Fatal(err)
	}
	thread := &agent.Thread{}
	if _, err := a.Invoke(context.Background(), "Fix the test.", agent.WithThread(thread)); err != nil {
		log.Fatal(err)
	}
	step := todo.Load(thread).Steps[0]
	fmt.Println(step.Content, step.Status, step.Verified)
	// Output:
	// $ go test
	// Fix it completed true
}
