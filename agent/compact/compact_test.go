package compact

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/agent"
)

// Property tests repeat themselves unless -rapid.seed says otherwise.
var _ = flag.Set("rapid.seed", "1")

const (
	request = "永远不要碰那只苍鹭。"
	rules   = "Always feed the heron."
	plan    = "1. Find the egret (check: test -e egret)"
)

var system = strings.Repeat("Work with care, and say what you did. ", 185) // 7 KB

// world is a model with a real limit, which counts tokens in its own way and follows a script of calls.
type world struct {
	// limit is the server's window, and believed the one that the middleware is told.
	limit, believed int
	namesLimit      bool
	// rounds has, for each round, the bytes of output that each of its calls asks for.
	rounds     [][]int
	filler     string
	usage      func(counted int) int
	summaryErr error
	before     func(context.Context, *agent.Run, bool) error

	store     agent.Memory
	sent      []agent.Request
	events    []agent.Event
	refusals  int
	summaries int
}

func count(req agent.Request) int {
	text := req.System
	for _, m := range req.Messages {
		text += "<role>" + m.Text
		for _, call := range m.Calls {
			text += string(call.Args)
		}
	}
	wide := (len(text) - utf8.RuneCountInString(text)) / 2
	return wide + (len(text)-3*wide)/4
}

func (w *world) Generate(_ context.Context, req agent.Request) (agent.Message, error) {
	tokens := count(req)
	if tokens > w.limit {
		w.refusals++
		refusal := &agent.OverflowError{Message: "too long"}
		if w.namesLimit {
			refusal.Window = w.limit
		}
		return agent.Message{}, refusal
	}
	if len(req.Tools) == 0 {
		w.summaries++
		req.Emit(agent.TextEvent{Text: "leak"})
		return agent.Message{Text: fmt.Sprint("Summary ", w.summaries), Usage: agent.Usage{Output: 77}}, w.summaryErr
	}
	w.sent = append(w.sent, req)
	reply := agent.Message{Text: "Going on."}
	if w.usage != nil {
		reply.Usage.Input = w.usage(tokens)
	}
	if len(w.rounds) > 0 {
		for _, size := range w.rounds[0] {
			reply.Calls = append(reply.Calls, agent.Call{Name: "emit", Args: fmt.Appendf(nil, `{"Size":%d}`, size)})
		}
		w.rounds = w.rounds[1:]
	}
	return reply, nil
}

// run opens the thread afresh, as a new process would.
func (w *world) run(ctx context.Context, prompt string) (history []agent.Message, err error) {
	emit := agent.NewTool("emit", "Print.", func(_ context.Context, in struct{ Size int }) (agent.Result, error) {
		filler := w.filler
		if filler == "" {
			filler = "some output, "
		}
		return agent.Result{Output: strings.Repeat(filler, in.Size/len(filler)) + "END"}, nil
	})
	a, err := agent.New(agent.Config{Model: w, MaxRounds: 5000, System: system, Tools: []agent.Tool{emit}, Middleware: []agent.Middleware{Middleware(w.config())}})
	if err != nil {
		return nil, err
	}
	thread, err := agent.OpenThread(ctx, &w.store, "t")
	if err != nil {
		return nil, err
	}
	if len(thread.Messages()) == 0 {
		_ = thread.Append(agent.Message{Role: agent.RoleUser, Source: "rules", Text: rules})
	}
	for event, runErr := range a.Stream(ctx, prompt, agent.WithThread(thread)) {
		w.events, err = append(w.events, event), runErr
	}
	return thread.Messages(), err
}

func (w *world) config() Config {
	return Config{Before: w.before, Window: func() int { return w.believed }, Keep: func(*agent.Run) string { return plan }}
}

func (w *world) compactNow(ctx context.Context) ([]agent.Message, error) {
	thread, err := agent.OpenThread(ctx, &w.store, "t")
	if err != nil {
		return nil, err
	}
	config := agent.Config{Model: w, System: system, Middleware: []agent.Middleware{Now(w.config())}}
	err = agent.Perform(ctx, config, thread, func(e agent.Event) { w.events = append(w.events, e) }, func(ctx context.Context, run *agent.Run) error {
		_, err := run.Generate(ctx)
		return err
	})
	return thread.Messages(), err
}

func eventsOf[E agent.Event](w *world) (found []E) {
	for _, event := range w.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func words(messages []agent.Message) (all string) {
	for _, m := range messages {
		all += m.Text + "\n"
	}
	return all
}

// verify checks what must hold of every request.
func (w *world) verify(t rapid.TB, want ...string) {
	t.Helper()
	breaks := 0
	for i, req := range w.sent {
		var open []agent.Call
		for _, m := range req.Messages {
			switch {
			case m.Role == agent.RoleTool && len(open) > 0 && open[0].ID == m.CallID:
				open = open[1:]
			case m.Role == agent.RoleTool || len(open) > 0:
				t.Fatalf("request %d parts a call from its result", i)
			default:
				open = m.Calls
			}
		}
		if text := words(req.Messages); req.System != system || req.Messages[0].Role != agent.RoleUser || len(open) > 0 ||
			!utf8.ValidString(text) || !strings.Contains(text, rules) {
			t.Fatalf("request %d is malformed:\n%s", i, text)
		}
		if before := w.sent[max(i-1, 0)].Messages; len(before) > len(req.Messages) || !reflect.DeepEqual(before, req.Messages[:len(before)]) {
			breaks++
		}
	}
	if compactions := len(eventsOf[Event](w)); breaks > compactions {
		t.Fatalf("the prefix changed %d times in %d compactions", breaks, compactions)
	}
	for _, text := range want {
		if last := words(w.sent[len(w.sent)-1].Messages); !strings.Contains(last, text) {
			t.Fatalf("%q did not survive:\n%s", text, last)
		}
	}
	if leaked := eventsOf[agent.TextEvent](w); leaked != nil {
		t.Fatalf("a summary leaked: %v", leaked)
	}
}

func (w *world) finish(t *testing.T, prompt string, want ...string) []agent.Message {
	t.Helper()
	history, err := w.run(t.Context(), prompt)
	if err != nil {
		t.Fatal(err)
	}
	w.verify(t, append(want, prompt)...)
	return history
}

func rounds(n int, sizes ...int) [][]int { return slices.Repeat([][]int{sizes}, n) }

func TestStubsComeFirstAndRarelyAndTheHistoryStaysWhole(t *testing.T) {
	w := &world{limit: 64_000, believed: 64_000, rounds: rounds(100, 6000)}
	history := w.finish(t, request, plan, "old output left out")
	if n := len(eventsOf[Event](w)); n == 0 || n > 5 || w.summaries+w.refusals > 0 || strings.Contains(words(history), "left out") {
		t.Errorf("%d compactions, %d summaries, %d refusals", n, w.summaries, w.refusals)
	}
	if fills := eventsOf[Fill](w); len(fills) != 101 || fills[0].Window != 64_000 {
		t.Errorf("got %v", fills)
	}
}

func TestALongTaskInChineseFitsEightThousandTokens(t *testing.T) {
	w := &world{limit: 8000, believed: 8000, rounds: rounds(3, 1500), filler: "解析器读取配置，"}
	w.finish(t, "An earlier prompt.")
	w.rounds = rounds(150, 1500)
	w.finish(t, request, plan, "An earlier prompt.", "Summary ")
	if n := len(eventsOf[Event](w)); w.refusals > 0 || n > 40 || len(eventsOf[agent.UsageEvent](w)) != w.summaries {
		t.Errorf("%d refusals, %d compactions, %d summaries", w.refusals, n, w.summaries)
	}
	w.finish(t, "After a resume.", request, plan)
}

func TestAFloodIsTrimmedEvenIfNoSummaryCanBeHad(t *testing.T) {
	w := &world{limit: 8000, believed: 8000, summaryErr: errors.New("no"),
		rounds: slices.Concat(rounds(90, 300), rounds(1, 30_000, 30_000, 30_000, 30_000, 30_000))}
	w.finish(t, request, plan)
	if last := words(w.sent[len(w.sent)-1].Messages); strings.Count(last, "to save room …]\n") < 5 || w.refusals > 0 || eventsOf[agent.NoticeEvent](w) == nil {
		t.Errorf("%d refusals, and sent %s", w.refusals, last)
	}
}

func TestARefusalCorrectsTheWindow(t *testing.T) {
	for _, named := range []bool{true, false} {
		w := &world{limit: 8000, believed: 128_000, namesLimit: named, rounds: slices.Concat(rounds(1, 90_000, 90_000), rounds(40, 2000))}
		w.finish(t, request, plan)
		if w.refusals > 4 {
			t.Errorf("%d refusals", w.refusals)
		}
	}
}

func TestWhatCannotFitStopsAndSaysWhy(t *testing.T) {
	for _, w := range []*world{{limit: 1000, believed: 1000}, {limit: 1000, believed: 128_000}} {
		_, err := w.run(t.Context(), request)
		if _, ok := errors.AsType[*agent.OverflowError](err); !ok || !strings.Contains(err.Error(), "instructions") || w.refusals > 3 {
			t.Errorf("got %v after %d refusals", err, w.refusals)
		}
	}
	w := &world{limit: 8000, believed: 8000, rounds: rounds(40, 2000)}
	w.finish(t, request)
	w.limit, w.events = 0, nil
	if _, err := w.run(t.Context(), "More."); err == nil || len(eventsOf[Event](w)) > maxRefusals {
		t.Errorf("got %v after %v", err, eventsOf[Event](w))
	}
}

func TestAPromptThatWasTooLongDoesNotBlockTheNext(t *testing.T) {
	w := &world{limit: 8000, believed: 8000}
	if _, err := w.run(t.Context(), strings.Repeat("长", 20_000)); err == nil {
		t.Fatal("it was sent")
	}
	w.finish(t, request)
}

func TestOnlyPlausibleUsageIsBelieved(t *testing.T) {
	lastFill := func(usage func(int) int) int {
		w := &world{limit: 64_000, believed: 64_000, rounds: rounds(5, 400), usage: usage}
		w.finish(t, request)
		return eventsOf[Fill](w)[5].Tokens * 100 / count(w.sent[5])
	}
	unaided := lastFill(nil)
	for _, constant := range []int{1500, 1, 9_000_000} {
		if got := lastFill(func(int) int { return constant }); got != unaided {
			t.Errorf("a constant %d moved the estimate from %d%% to %d%%", constant, unaided, got)
		}
	}
	if got := lastFill(func(counted int) int { return 2 * counted }); got < 195 || got > 205 {
		t.Errorf("a server that counts double was estimated at %d%%", got)
	}
}

func TestForceSummarisesAndAsksForNoReply(t *testing.T) {
	w := &world{limit: 64_000, believed: 64_000, rounds: rounds(3, 2000)}
	before := w.finish(t, request)
	w.summaryErr = errors.New("down")
	if _, err := w.compactNow(t.Context()); !errors.Is(err, w.summaryErr) {
		t.Errorf("got %v", err)
	}
	w.summaryErr = nil
	for range 2 {
		if after, err := w.compactNow(t.Context()); err != nil || len(after) != len(before) || len(eventsOf[Event](w)) != 1 || w.summaries != 2 {
			t.Fatalf("got %v and %v", err, w.events)
		}
	}
	w.finish(t, "Next.", request, plan, "Summary 2")
}

func TestAnyRunOfResultsFits(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		window := rapid.SampledFrom([]int{8000, 16_000}).Draw(t, "window")
		w := &world{limit: window, believed: window, filler: rapid.SampledFrom([]string{"汉字", "word ", "1234\n"}).Draw(t, "filler")}
		for turn := range rapid.IntRange(1, 3).Draw(t, "turns") {
			w.rounds = rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 30_000), 1, 5), 0, 8).Draw(t, "rounds")
			prompt := fmt.Sprint(request, turn)
			if _, err := w.run(ctx, prompt); err != nil || w.refusals > 0 {
				t.Fatalf("%v after %d refusals", err, w.refusals)
			}
			w.verify(t, prompt)
		}
	})
}

func TestOldArgumentsImagesAndReasoningAreStubbed(t *testing.T) {
	args, _ := json.Marshal(map[string]any{"path": "a.go", "content": strings.Repeat("行\n", 9000), "list": make([]int, 9000)})
	old := agent.Message{Text: "Writing.", Reasoning: "hm", Native: []byte("{}"), Images: make([]agent.Image, 2), Calls: []agent.Call{{Args: args}}}
	got := stub(old)
	var fields struct{ Path string }
	if json.Unmarshal(got.Calls[0].Args, &fields) != nil || fields.Path != "a.go" || cost(got) > 250 || len(old.Calls[0].Args) != len(args) {
		t.Errorf("got %+v", got)
	}
}

func TestALayoutSurvivesALostMessage(t *testing.T) {
	call := agent.Message{Role: agent.RoleAssistant, Calls: []agent.Call{{ID: "a"}}}
	v := view{layout: layout{Summarised: 2, Stubbed: 2, Clipped: 9, Pinned: []int{1, 7}}}
	v.follow(agent.Request{Messages: []agent.Message{{Role: agent.RoleUser}, call, {Role: agent.RoleTool, CallID: "a"}}})
	if len(v.messages) != 1 || v.messages[0].Role != agent.RoleUser {
		t.Errorf("got %+v", v.messages)
	}
}

func TestARoundOfVeryManyCallsIsSummarised(t *testing.T) {
	w := &world{limit: 8000, believed: 8000, rounds: [][]int{slices.Repeat([]int{4000}, 500)}}
	w.finish(t, request, "Make fewer calls", plan)
	w.finish(t, "Hi.")
}

func TestBeforeIsCalledAndMayStopACompaction(t *testing.T) {
	var calls []bool
	var refusal error
	w := &world{limit: 8000, believed: 8000, rounds: rounds(12, 3000), before: func(_ context.Context, _ *agent.Run, forced bool) error {
		calls = append(calls, forced)
		return refusal
	}}
	w.finish(t, request)
	compactions := len(eventsOf[Event](w))
	refusal = errors.New("not now")
	_, err := w.compactNow(t.Context())
	if want := append(make([]bool, compactions), true); compactions == 0 || !slices.Equal(calls, want) || !errors.Is(err, refusal) {
		t.Errorf("called with %v for %d compactions, then %v", calls, compactions, err)
	}
}

func FuzzClip(f *testing.F) {
	f.Add(strings.Repeat("汉a🙂", 40), uint8(3))
	f.Add("x"+strings.Repeat("!", 90)+strings.Repeat("\x80", 90), uint8(0))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		if got := clip(text, int(limit)); estimate(got) > int(limit)+25 || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
	})
}

// BenchmarkLongRun reports the time of a round, which should not grow with the number of rounds.
func BenchmarkLongRun(b *testing.B) {
	for _, n := range []int{300, 3000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				w := &world{limit: 16_000, believed: 16_000, rounds: rounds(n, 3000)}
				if _, err := w.run(b.Context(), request); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/round")
		})
	}
}

// BenchmarkRound measures one more round on top of 400 messages.
func BenchmarkRound(b *testing.B) {
	message := agent.Message{Role: agent.RoleUser, Text: strings.Repeat("a line of a file\n", 180)}
	earlier, history := slices.Repeat([]agent.Message{message}, 400), slices.Repeat([]agent.Message{message}, 402)
	var v view
	v.follow(agent.Request{Messages: history})
	for b.Loop() {
		v.source, v.messages = earlier, v.messages[:400]
		v.follow(agent.Request{System: system, Messages: history})
	}
}
