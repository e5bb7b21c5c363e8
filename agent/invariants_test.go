package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/cairn/cairn/agent"
)

// checkWellFormed holds a history to what servers demand: each call is followed at once by its one result.
func checkWellFormed(t *testing.T, messages []agent.Message) {
	t.Helper()
	var open []agent.Call
	seen := map[string]bool{}
	for i, m := range messages {
		if (m.Role == agent.RoleTool) != (len(open) > 0) || len(open) > 0 && open[0].ID != m.CallID {
			t.Fatalf("message %d is %+v while %v are open", i, m, open)
		}
		if m.Role == agent.RoleTool {
			open = open[1:]
			continue
		}
		open = m.Calls
		for _, call := range open {
			if call.ID == "" || seen[call.ID] || !json.Valid(call.Args) {
				t.Fatalf("bad call %+v", call)
			}
			seen[call.ID] = true
		}
	}
	if len(open) > 0 {
		t.Fatalf("%v have no result", open)
	}
}

// chaos is an agent whose every part may fail, panic, cancel or end the run.
type chaos struct {
	mu     sync.Mutex
	random *rand.Rand
	cancel func()
}

func (c *chaos) roll(n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.random.IntN(n)
}

func (c *chaos) mishap() error {
	switch c.roll(60) {
	case 0:
		panic("chaos")
	case 1:
		return errors.New("chaos")
	case 2:
		return agent.ErrEnd
	case 3:
		c.cancel()
	}
	return nil
}

func (c *chaos) agent(t *testing.T) *agent.Agent {
	model := agent.ModelFunc(func(_ context.Context, req agent.Request) (agent.Message, error) {
		checkWellFormed(t, req.Messages)
		reply := agent.Message{Text: "text"}
		for range c.roll(5) {
			reply.Calls = append(reply.Calls, agent.Call{ID: []string{"", "a", "b"}[c.roll(3)],
				Name: []string{"alone", "parallel", "unknown"}[c.roll(3)], Args: json.RawMessage([]string{"{}", "{ }", "", "{", "1"}[c.roll(5)])})
		}
		return reply, c.mishap()
	})
	work := func(context.Context, json.RawMessage) (agent.Result, error) { return agent.Result{}, c.mishap() }
	meddle := func(_ context.Context, run *agent.Run) error {
		if c.roll(4) == 0 {
			_ = run.Tell("chaos", "aside")
		}
		return c.mishap()
	}
	return must(agent.New(agent.Config{Model: model, MaxRounds: 1 + c.roll(8), Batch: c.roll(2) == 0,
		Tools: []agent.Tool{{Name: "alone", Run: work}, {Name: "parallel", Parallel: true, Run: work}},
		Middleware: []agent.Middleware{{BeforeAgent: meddle, BeforeModel: meddle, OnStop: meddle, AfterAgent: meddle,
			AfterModel: func(ctx context.Context, run *agent.Run, _ agent.Message) error { return meddle(ctx, run) },
			WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
				_ = meddle(ctx, run)
				return next(ctx, call)
			}}}}))
}

func TestInvariantsHoldUnderRandomScriptsCancelsAndPanics(t *testing.T) {
	for seed := range uint64(600) {
		c, log := &chaos{random: rand.New(rand.NewPCG(seed, 0))}, &agent.Memory{}
		a, thread := c.agent(t), must(agent.OpenThread(t.Context(), log, "t"))
		for range 3 {
			before := slices.Clone(thread.Messages())
			ctx, cancel := context.WithCancel(t.Context())
			c.cancel = cancel
			var types []string
			leave := c.roll(60)
			for event, err := range a.Stream(ctx, "go", agent.WithThread(thread)) {
				if err != nil && event.Type() != "done" {
					t.Errorf("seed %d: %s came with %v", seed, event.Type(), err)
				}
				if types = append(types, event.Type()); len(types) == leave {
					break
				}
			}
			cancel()
			if len(types) != leave && slices.Index(types, "done") != len(types)-1 {
				t.Fatalf("seed %d: events were %v", seed, types)
			}
			after := thread.Messages()
			checkWellFormed(t, after)
			if len(before) > 0 && !reflect.DeepEqual(before, after[:len(before)]) {
				t.Fatalf("seed %d: the history changed", seed)
			}
			if stored := must(agent.OpenThread(t.Context(), log, "t")).Messages(); !reflect.DeepEqual(stored, after) {
				t.Fatalf("seed %d: the stored history differs", seed)
			}
		}
		resumeDamaged(t, c, must(log.Load(t.Context(), "t")))
	}
}

// resumeDamaged drops one record and the tail, as a bad disk and a crash would.
func resumeDamaged(t *testing.T, c *chaos, records []agent.Record) {
	if len(records) < 2 {
		return
	}
	records = records[:1+c.roll(len(records))]
	lost, log := c.roll(len(records)), &agent.Memory{}
	_ = log.Append(t.Context(), "t", slices.Delete(records, lost, lost+1)...)
	a := must(agent.New(agent.Config{Model: script()}))
	checkWellFormed(t, must(a.Invoke(t.Context(), "go on", agent.WithThread(must(agent.OpenThread(t.Context(), log, "t"))))))
}
