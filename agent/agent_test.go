package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/cairn/cairn/agent"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// script replies by round, and says "Done." ever after.
func script(replies ...agent.Message) agent.Model {
	return agent.ModelFunc(func(_ context.Context, req agent.Request) (agent.Message, error) {
		reply := agent.Message{Text: "Done."}
		if req.Round <= len(replies) {
			reply = replies[req.Round-1]
		}
		req.Emit(agent.TextEvent{Text: reply.Text, Round: req.Round})
		return reply, nil
	})
}

// calls takes pairs of a tool's name and its arguments.
func calls(pairs ...string) agent.Message {
	var reply agent.Message
	for pair := range slices.Chunk(pairs, 2) {
		reply.Calls = append(reply.Calls, agent.Call{Name: pair[0], Args: json.RawMessage(pair[1])})
	}
	return reply
}

func tool(name string, parallel bool, run func(context.Context) string) agent.Tool {
	t := agent.NewTool(name, "", func(ctx context.Context, _ struct{}) (agent.Result, error) {
		return agent.Result{Output: run(ctx)}, nil
	})
	t.Parallel = parallel
	return t
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func results(messages []agent.Message) (texts []string) {
	for _, m := range messages {
		if m.Role == agent.RoleTool {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func TestConstructionErrors(t *testing.T) {
	twin := tool("twin", false, nil)
	for want, config := range map[string]agent.Config{
		"needs a model":      {},
		`named "twin"`:       {Model: script(), Tools: []agent.Tool{twin}, Middleware: []agent.Middleware{{Tools: []agent.Tool{twin}}}},
		"name and a func":    {Model: script(), Tools: []agent.Tool{{Name: "idle"}}},
		"cannot be negative": {Model: script(), MaxRounds: -1},
	} {
		if _, err := agent.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestArgumentsAreTidiedAndChecked(t *testing.T) {
	type args struct {
		Path  string   `json:"path"`
		Limit int      `json:"limit,omitempty"`
		All   bool     `json:"all,omitempty"`
		Tags  []string `json:"tags,omitempty"`
	}
	echo := agent.NewTool("echo", "", func(_ context.Context, in args) (agent.Result, error) {
		return agent.Result{Output: fmt.Sprint(in)}, nil
	})
	if got := string(echo.Schema); strings.Contains(got, "null") || strings.Contains(got, "additional") {
		t.Errorf("strict servers refuse this schema: %s", got)
	}
	for sent, want := range map[string]string{
		`{"path":"a","limit":"5","all":"True","tags":"[\"x\"]"}`: "{a 5 true [x]}",
		`{"path":"a","limit":"","all":null,"tags":0}`:            "{a 0 false []}",
		`{"path":"a","PATH":"/etc/passwd"}`:                      "{a 0 false []}",
		`{"path":"1.0","limit":5.00,"tags":0.0}`:                 "{1.0 5 false []}",
		`{"path":""}`:                                            "{ 0 false []}",
		`{"limit":1}`:                                            "Error: invalid arguments for echo",
		`{"path":5}`:                                             "Error: invalid arguments for echo",
		`["a"]`:                                                  "Error: invalid arguments for echo: the arguments must be a JSON object",
		`{"path":"a`:                                             "Error: the arguments were not valid JSON",
	} {
		a := must(agent.New(agent.Config{Model: script(calls("echo", sent)), Tools: []agent.Tool{echo}}))
		if got := results(must(a.Invoke(t.Context(), "go")))[0]; !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %q, want %q", sent, got, want)
		}
	}
}

func TestFailuresAreResults(t *testing.T) {
	a := must(agent.New(agent.Config{Model: script(calls("nope", "{}", "boom", "{}", "quiet", "")), Tools: []agent.Tool{
		tool("boom", false, func(context.Context) string { panic("bang") }),
		tool("quiet", false, func(context.Context) string { return "" }),
	}}))
	want := []string{"Error: Unknown tool: nope. The tools are: boom, quiet.",
		"Error: boom crashed (panic: bang). Try other arguments or another tool.", "(no output)"}
	if got := results(must(a.Invoke(t.Context(), "go"))); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAToolThatIsHeldBackIsNotSuggested(t *testing.T) {
	idle := func(context.Context) string { return "" }
	a := must(agent.New(agent.Config{Model: script(calls("nope", "{}")), Tools: []agent.Tool{tool("a", false, idle), tool("b", false, idle)},
		Middleware: []agent.Middleware{{WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
			req.Tools = req.Tools[:1]
			return next.Generate(ctx, req)
		}}}}))
	if got := results(must(a.Invoke(t.Context(), "go"))); !slices.Equal(got, []string{"Error: Unknown tool: nope. The tools are: a."}) {
		t.Errorf("got %q", got)
	}
}

func TestRoundLimitKeepsTheHistory(t *testing.T) {
	call := calls("t", "{}")
	a := must(agent.New(agent.Config{Model: script(call, call, call), MaxRounds: 2}))
	if messages, err := a.Invoke(t.Context(), "go"); !errors.Is(err, agent.ErrMaxRounds) || len(messages) != 5 {
		t.Errorf("got %d messages and %v", len(messages), err)
	}
}

func TestMiddlewareOrder(t *testing.T) {
	var got []string
	trace := func(name string) agent.Middleware {
		note := func(point string) { got = append(got, point+name) }
		at := func(point string) func(context.Context, *agent.Run) error {
			return func(context.Context, *agent.Run) error { note(point); return nil }
		}
		return agent.Middleware{
			BeforeAgent: at("begin"), BeforeModel: at("before"), OnStop: at("stop"), AfterAgent: at("end"),
			OnPrompt:   func(context.Context, *agent.Run, *agent.Message) error { note("prompt"); return nil },
			AfterModel: func(context.Context, *agent.Run, agent.Message) error { note("after"); return nil },
			WrapModel: func(ctx context.Context, _ *agent.Run, req agent.Request, next agent.Model) (agent.Message, error) {
				note("model")
				return next.Generate(ctx, req)
			},
			WrapTool: func(ctx context.Context, _ *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
				note("tool")
				return next(ctx, call)
			},
		}
	}
	a := must(agent.New(agent.Config{Model: script(calls("t", "{}")), Middleware: []agent.Middleware{trace("1"), trace("2")},
		Tools: []agent.Tool{tool("t", false, func(context.Context) string { return "" })}}))
	must(a.Invoke(t.Context(), "go"))
	round := "before1 before2 model1 model2 after2 after1 "
	if want := "begin1 begin2 prompt1 prompt2 " + round + "tool1 tool2 " + round + "stop1 stop2 end2 end1"; strings.Join(got, " ") != want {
		t.Errorf("got %v", got)
	}
}

// appends lets a test watch or fail each checkpoint.
type appends struct {
	agent.Memory
	stored func([]agent.Record) error
}

func (a *appends) Append(ctx context.Context, thread string, records ...agent.Record) error {
	if err := a.stored(records); err != nil {
		return err
	}
	return a.Memory.Append(ctx, thread, records...)
}

func TestResultsAreStoredAsTheyEndAndSentInCallOrder(t *testing.T) {
	fastStored := make(chan struct{})
	log := &appends{stored: func(records []agent.Record) error {
		if records[0].Message.Text == "fast" {
			close(fastStored)
		}
		return nil
	}}
	a := must(agent.New(agent.Config{Model: script(calls("slow", "{}", "fast", "{}")), Tools: []agent.Tool{
		tool("slow", true, func(ctx context.Context) string {
			<-fastStored
			_ = agent.RunFrom(ctx).Tell("test", "aside")
			return "slow"
		}),
		tool("fast", true, func(context.Context) string { return "fast" }),
	}}))
	live := must(a.Invoke(t.Context(), "go", agent.WithThread(must(agent.OpenThread(t.Context(), log, "a")))))
	for _, messages := range [][]agent.Message{live, must(agent.OpenThread(t.Context(), log, "a")).Messages()} {
		if got := messages[2].Text + messages[3].Text + messages[4].Text; got != "slowfastaside" {
			t.Errorf("got %q", got)
		}
	}
}

func TestBatchIsCheckpointedWhole(t *testing.T) {
	var sizes []int
	log := &appends{stored: func(records []agent.Record) error { sizes = append(sizes, len(records)); return nil }}
	a := must(agent.New(agent.Config{Model: script(calls("a", "{}", "b", "{}", "c", "{}")), Batch: true}))
	must(a.Invoke(t.Context(), "go", agent.WithThread(must(agent.OpenThread(t.Context(), log, "a")))))
	if !slices.Equal(sizes, []int{1, 1, 3, 1}) {
		t.Errorf("got %v", sizes)
	}
}

func TestAFailedCheckpointStopsTheCallsAfterIt(t *testing.T) {
	full, ran := errors.New("disk full"), 0
	log := &appends{stored: func([]agent.Record) error {
		if ran > 0 {
			return full
		}
		return nil
	}}
	a := must(agent.New(agent.Config{Model: script(calls("t", "{}", "t", "{}")),
		Tools: []agent.Tool{tool("t", false, func(context.Context) string { ran++; return "" })}}))
	messages, err := a.Invoke(t.Context(), "go", agent.WithThread(must(agent.OpenThread(t.Context(), log, "a"))))
	if !errors.Is(err, full) || ran != 1 || len(results(messages)) != 2 {
		t.Errorf("ran %d, got %v and %v", ran, err, messages)
	}
}

func TestOneAgentServesManyThreads(t *testing.T) {
	memory := &agent.Memory{}
	a := must(agent.New(agent.Config{Model: script(calls("mark", "{}")), Store: memory,
		Tools: []agent.Tool{tool("mark", false, func(ctx context.Context) string {
			run := agent.RunFrom(ctx)
			return fmt.Sprint(run.Store.Put(ctx, "seen/"+run.ID(), json.RawMessage("true")))
		})}}))
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			for turn := 1; turn <= 2; turn++ {
				thread := must(agent.OpenThread(t.Context(), memory, fmt.Sprint(i)))
				if got := len(must(a.Invoke(t.Context(), "go", agent.WithThread(thread)))); got != 4*turn {
					t.Errorf("turn %d left %d messages", turn, got)
				}
			}
		})
	}
	all.Wait()
	if keys := must(memory.Keys(t.Context(), "seen/")); len(keys) != 20 {
		t.Errorf("the store has %v", keys)
	}
}

func TestAThreadTakesOneRunAtATime(t *testing.T) {
	thread := &agent.Thread{}
	var a *agent.Agent
	a = must(agent.New(agent.Config{Model: script(calls("again", "{}")), Tools: []agent.Tool{tool("again", false, func(ctx context.Context) string {
		_, err := a.Invoke(ctx, "go", agent.WithThread(thread))
		return fmt.Sprint(err)
	})}}))
	if got := results(must(a.Invoke(t.Context(), "go", agent.WithThread(thread)))); got[0] != "the thread already has a run going" {
		t.Errorf("got %q", got)
	}
}

func TestStructuredOutput(t *testing.T) {
	type answer struct {
		N int `json:"n"`
	}
	bad := calls("extract-answer", `{"n":"many"}`)
	for name, c := range map[string]struct {
		strategy agent.Strategy
		replies  []agent.Message
		err      error
	}{
		"by tool, beside another call": {agent.AutoStrategy, []agent.Message{calls("extract-answer", `{"n":387}`, "other", "{}")}, nil},
		"after three misfits":          {agent.ToolStrategy, []agent.Message{bad, {Text: "387!"}, bad, calls("extract-answer", `{"n":387}`)}, nil},
		"not after four":               {agent.ToolStrategy, []agent.Message{bad, bad, bad, bad, calls("extract-answer", `{"n":387}`)}, agent.ErrMisfit},
		"by provider, in a fence":      {agent.ProviderStrategy, []agent.Message{{Text: "{}"}, {Text: "```json\n{\"n\":387}\n```"}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			model := agent.ModelFunc(func(_ context.Context, req agent.Request) (agent.Message, error) {
				if native := c.strategy == agent.ProviderStrategy; (req.Schema != nil) != native || (len(req.Tools) == 0) != native {
					t.Errorf("asked with schema %s and %d tools", req.Schema, len(req.Tools))
				}
				return c.replies[req.Round-1], nil
			})
			thread := &agent.Thread{}
			got, err := agent.Extract[answer](t.Context(), must(agent.New(agent.Config{Model: model})), "go", c.strategy, agent.WithThread(thread))
			if !errors.Is(err, c.err) || err == nil && got.N != 387 {
				t.Errorf("got %v, %v", got, err)
			}
			checkWellFormed(t, thread.Messages())
		})
	}
}

func TestASchemaOfAnyDraftJudgesTheAnswer(t *testing.T) {
	for _, draft := range []string{"draft-04/schema#", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema#"} {
		schema := `{"$schema":"http://json-schema.org/` + draft + `","type":"array","items":{"$ref":"#"}}`
		a := must(agent.New(agent.Config{Model: script(agent.Message{Text: "[1]"}, agent.Message{Text: "[[]]"}),
			Middleware: []agent.Middleware{must(agent.Structured([]byte(schema), agent.ProviderStrategy))}}))
		if messages, err := a.Invoke(t.Context(), "go"); err != nil || messages[len(messages)-1].Text != "[[]]" {
			t.Errorf("%s: got %v, %v", draft, messages, err)
		}
	}
}

func TestAnUnusableSchemaIsRefusedAtOnce(t *testing.T) {
	for schema, want := range map[string]string{
		"{\n\"a\":\n}": "line 3",
		"":             "line 1",
		"null":         "is an object",
		`{"properties":{"n":{"type":"Integer"}}}`: `"Integer" is not a type`,
		`{"$ref":"#"}`: "circle",
		`{"$defs":{"a":{"anyOf":[{"$ref":"#b"}]},"c":{"$anchor":"b","not":{"$ref":"#/$defs/a"}}}}`: "circle",
	} {
		if _, err := agent.Structured([]byte(schema), agent.AutoStrategy); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", schema, err, want)
		}
	}
}

func TestAnAnswerThatIsNoObjectTravelsInABox(t *testing.T) {
	a := must(agent.New(agent.Config{Model: script(calls("extract-answer", `{"value":["鹭"]}`))}))
	if got := must(agent.Extract[[]string](t.Context(), a, "go", agent.AutoStrategy)); !slices.Equal(got, []string{"鹭"}) {
		t.Errorf("got %q", got)
	}
}

func TestImagesReachTheModelWithTheirPrompt(t *testing.T) {
	var sent agent.Message
	model := agent.ModelFunc(func(_ context.Context, req agent.Request) (agent.Message, error) {
		sent = req.Messages[0]
		return agent.Message{Text: "A heron."}, nil
	})
	must(must(agent.New(agent.Config{Model: model})).Invoke(t.Context(), "What is it?", agent.WithImages(agent.Image{MIME: "image/png", Data: []byte("png")})))
	if sent.Text != "What is it?" || len(sent.Images) != 1 || string(sent.Images[0].Data) != "png" {
		t.Errorf("the model got %+v", sent)
	}
}
