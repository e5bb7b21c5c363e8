package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/conversation"
)

// Why a run ended.
const (
	Finished    = "finished"
	Unfinished  = "unfinished"
	MaxRounds   = "max_rounds"
	MaxCost     = "max_cost"
	Interrupted = "interrupted"
	Failed      = "error"
)

// UserShell is the name of a call that the user typed after "!".
const UserShell = "shell"

// Done is a run's last event.
type Done struct {
	Reason  string           `json:"reason"`
	Text    string           `json:"text"`
	Error   string           `json:"error"`
	Refused []permit.Refusal `json:"refused"`
	Output  json.RawMessage  `json:"output,omitempty"`
	// Why says what is left, when the run stopped short without an error.
	Why     string               `json:"why,omitempty"`
	Receipt conversation.Receipt `json:"-"`
}

// Type returns "done".
func (Done) Type() string { return "done" }

// outcome is what a run's middleware finds out.
type outcome struct {
	agent   *agent.Agent
	check   string
	passed  bool
	retries int
}

// Run works on prompt. Its last event is a Done.
func (a *App) Run(ctx context.Context, prompt string, emit func(agent.Event)) {
	first := a.conversation.Prompts() + 1
	var o outcome
	done, cost, err := a.stream(ctx, prompt, &o, emit)
	done.Receipt = a.conversation.Receipt(first)
	done.Receipt.Check, done.Receipt.Passed, done.Receipt.Usage, done.Receipt.Took = o.check, o.passed, cost.Usage, cost.Took
	if a.conclude(ctx, &done, err); err == nil {
		if done.Why = a.workLeft(done, o); done.Why != "" {
			done.Reason = Unfinished
		}
	}
	emit(done)
}

// Compact summarises the conversation now.
func (a *App) Compact(ctx context.Context, emit func(agent.Event)) {
	if a.model == nil || len(a.conversation.Thread.Messages()) == 0 {
		emit(agent.NoticeEvent{Text: "There is nothing to compact."})
		return
	}
	done, _, err := a.stream(compact.Force(ctx), "", &outcome{}, emit)
	a.conclude(ctx, &done, err)
	emit(done)
}

func (a *App) stream(ctx context.Context, prompt string, o *outcome, emit func(agent.Event)) (done Done, cost conversation.Work, err error) {
	done.Refused = []permit.Refusal{}
	if o.agent, err = a.assemble(o); err != nil {
		return done, cost, err
	}
	c, begun := a.conversation, time.Now()
	c.Observe(todo.Event{Steps: todo.Load(c.Thread).Steps})
	c.Clock(true)
	defer c.Clock(false)
	for event, runErr := range o.agent.Stream(ctx, prompt, agent.WithThread(c.Thread)) {
		switch e := event.(type) {
		case agent.DoneEvent:
			done.Text, done.Output, err = e.Text, e.Output, runErr
			continue
		case agent.UsageEvent:
			cost.Usage = cost.Add(e.Usage)
		case permit.Refusal:
			done.Refused = append(done.Refused, e)
		}
		emit(c.Observe(event))
	}
	cost.Took = time.Since(begun)
	return done, cost, err
}

func (a *App) conclude(ctx context.Context, done *Done, err error) {
	switch cfg := a.Config(); {
	case err == nil:
		done.Reason = Finished
	case ctx.Err() != nil:
		done.Reason = Interrupted
	case errors.Is(err, agent.ErrMaxRounds):
		done.Reason, done.Why = MaxRounds, fmt.Sprintf("Stopped at the limit of %d rounds (--max-rounds).", cfg.MaxRounds)
	case errors.Is(err, errMaxCost):
		done.Reason, done.Why = MaxCost, fmt.Sprintf("Stopped at the limit of $%g (--max-cost).", cfg.MaxCost)
	case errors.Is(err, errRepeating):
		done.Reason, done.Why = Unfinished, "Stopped: "+errRepeating.Error()+"."
	default:
		done.Reason, done.Error = Failed, err.Error()
	}
}

func (a *App) workLeft(done Done, o outcome) string {
	switch {
	case o.check != "" && !o.passed:
		return "Not finished: your check fails."
	case a.Mode() != permit.Plan && !todo.Load(a.conversation.Thread).Finished():
		return "Not finished: steps are open or blocked."
	case len(done.Refused) > 0 && !o.passed:
		return "Not finished: a call was refused because nobody could be asked."
	}
	return ""
}

// Shell runs the user's own command, and lets the model see it with the next prompt.
// It is a run of one call and no round, so that it streams and is stored as any call is.
func (a *App) Shell(ctx context.Context, command string, emit func(agent.Event)) {
	tool := agent.NewTool(UserShell, "", func(ctx context.Context, _ struct{}) (agent.Result, error) { return a.kit.Shell(ctx, command), nil })
	callOnce := agent.Middleware{BeforeAgent: func(ctx context.Context, run *agent.Run) error {
		result := run.Call(ctx, UserShell, map[string]string{"command": command})
		return cmp.Or(run.Tell(UserShell, "The user ran: "+command+"\n"+result.Output), agent.ErrEnd)
	}}
	shell, err := agent.New(agent.Config{Model: agent.ModelFunc(nil), Tools: []agent.Tool{tool}, Middleware: []agent.Middleware{callOnce}})
	if err == nil {
		for event, runErr := range shell.Stream(ctx, "", agent.WithThread(a.conversation.Thread)) {
			err = runErr
			emit(a.conversation.Observe(event))
		}
	}
	if err != nil && ctx.Err() == nil {
		emit(agent.NoticeEvent{Text: err.Error()})
	}
}
