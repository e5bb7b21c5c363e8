package todotest

import (
	"context"
	"errors"
	"os/exec"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/snapshot"
)

// Events collects what a run emits.
type Events struct {
	mu  sync.Mutex // guards all
	all []agent.Event
}

// Emit adds an event.
func (e *Events) Emit(event agent.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.all = append(e.all, event)
}

// EventsOf returns those of one type so far.
func EventsOf[E agent.Event](e *Events) (found []E) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, event := range e.all {
		if wanted, is := event.(E); is {
			found = append(found, wanted)
		}
	}
	return found
}

// Anywhere says of every call that it may change any file.
func Anywhere(context.Context, agent.Effects) (snapshot.Call, bool) {
	return snapshot.Call{Anywhere: true}, true
}

// Perform gives work a run on thread that has a bash tool for the project, inside the middleware.
func (p *Project) Perform(thread *agent.Thread, events *Events, work func(context.Context, *agent.Run), middleware ...agent.Middleware) {
	bash := agent.NewTool("bash", "Run a command.", func(ctx context.Context, in struct {
		Command string `json:"command"`
	}) (agent.Result, error) {
		cmd := exec.CommandContext(ctx, "sh", "-c", in.Command)
		cmd.Dir = p.Root
		out, err := cmd.CombinedOutput()
		if errors.As(err, new(*exec.ExitError)) {
			return agent.Result{Output: string(out), Failed: true}, nil
		}
		return agent.Result{Output: string(out)}, err
	})
	config := agent.Config{Tools: []agent.Tool{bash}, Middleware: middleware}
	Check(agent.Perform(p.T.Context(), config, thread, events.Emit, func(ctx context.Context, run *agent.Run) error {
		work(ctx, run)
		return nil
	}))
}

// Bash returns a call of that tool.
func Bash(command string) agent.Call {
	return agent.NewCall("bash", map[string]string{"command": command})
}
