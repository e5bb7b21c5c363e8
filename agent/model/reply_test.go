package model

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/agent"
)

func TestAnswerAndReasoningAreKeptApart(t *testing.T) {
	for name, c := range map[string]struct {
		reply         http.HandlerFunc
		text, thought string
	}{
		"finish reason alone":  {raw(200, data(delta(`"content":"好"`), finish("stop"))), "好", ""},
		"cut in the usage":     {raw(200, data(delta(`"content":"a"`), finish("stop"))+`data: {"usa`), "a", ""},
		"DONE alone, unended":  {raw(200, data(delta(`"content":"a"`))+"data:[DONE]"), "a", ""},
		"keep-alives":          {raw(200, strings.Repeat(": ping\r\n\r\nevent: ping\r\n", 900)+data(delta(`"content":"a"`), "[DONE]")), "a", ""},
		"no choices at first":  {raw(200, data(`{"choices":[],"error":null}`, `{}`, delta(`"content":"a"`), "[DONE]")), "a", ""},
		"stream ignored":       {raw(200, "{\n \"choices\": [{\"message\":\n {\"content\":\"<think>t</think>a\"}}]}"), "a", "t"},
		"list of parts":        {stream(`"content":[{"type":"thinking","thinking":[{"text":"t"}]},{"type":"text","text":"a"}]`), "a", "t"},
		"two names, one text":  {stream(`"reasoning":"t","reasoning_content":"t"`, `"content":"a"`), "a", "t"},
		"details and summary":  {stream(`"reasoning":"t","reasoning_details":[{"text":"t"}]`, `"content":"a"`), "a", "t"},
		"details alone":        {stream(`"reasoning_details":[{"text":"t"}]`, `"content":"a"`), "a", "t"},
		"answer about the tag": {stream(`"content":"Use <think>"`, `"content":"x</think>."`), "Use <think>x</think>.", ""},
		"nearly a tag":         {stream(`"content":"<thi"`), "<thi", ""},
		"indented answer":      {stream(`"content":"  "`, `"content":"x"`), "  x", ""},
		"refusal":              {stream(`"content":null,"refusal":"No."`), "No.", ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := ask(t, serve(t, c.reply).open(t, "test:m"))
			if o.err != nil || o.retries != nil || o.Text != c.text || o.shown != c.text || o.Reasoning != c.thought || o.thought != c.thought {
				t.Errorf("got %+v", o)
			}
		})
	}
}

func TestThinkTagsMaySplitAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDraft(agent.Request{Emit: func(agent.Event) {}, Tools: fileTools}, 0)
		for rest := "\n<think>a < b </thin 想</think>\n\nanswer <think>"; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			d.write(rest[:n])
			rest = rest[n:]
		}
		if d.conclude() != nil || d.reasoning.String() != "a < b </thin 想" || d.text.String() != "answer <think>" {
			t.Fatalf("thought %q, said %q", d.reasoning.String(), d.text.String())
		}
	})
}

func TestFragmentsBecomeTheCallsThatWereMeant(t *testing.T) {
	f := func(head, name string, args any) string {
		return fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%s}}]`, head, name, encode(args))
	}
	const a0, b0, b1, i0, i1 = `"index":0,"id":"a",`, `"index":0,"id":"b",`, `"index":1,"id":"b",`, `"index":0,`, `"index":1,`
	const one, two = `x{"n":1}`, `x{"n":1} x{"n":2}`
	for name, c := range map[string]struct {
		want      string
		fragments []string
	}{
		"plain":                    {one, []string{f(a0, "x", ""), f(i0, "", `{"n"`), f(i0, "", ":1}")}},
		"shared index":             {two, []string{f(a0, "x", `{"n":1}`), f(b0, "x", `{"n":2}`)}},
		"shared index, no ids":     {two, []string{f(i0, "x", ""), f(i0, "", `{"n":1}`), f(i0, "x", ""), f(i0, "", `{"n":2}`)}},
		"shared id":                {two, []string{f(a0, "x", `{"n":1}`), f(`"index":1,"id":"a",`, "x", `{"n":2}`)}},
		"interleaved":              {two, []string{f(a0, "x", `{"n"`), f(b1, "x", `{"n"`), f(i0, "", ":1}"), f(i1, "", ":2}")}},
		"interleaved by id":        {two, []string{f(a0, "x", `{"n"`), f(b0, "x", `{"n"`), f(a0, "", ":1}"), f(b0, "", ":2}")}},
		"no index, empty id":       {two, []string{f(`"id":"",`, "x", `{"n":`), f("", "", "1}"), f("", "x", `{"n":2}`)}},
		"name repeated":            {`x{"n":{"m":"}"}}`, []string{f(a0, "x", `{"n":`), f(a0, "x", `{"m":"}`), f(i0, "x", `"}}`), f(i0, "x", "")}},
		"new id on every fragment": {one, []string{f(a0, "x", `{"n"`), f(b0, "", ":1}")}},
		"index on every fragment":  {one, []string{f(a0, "x", `{"n"`), f(i1, "", ":1}")}},
		"sent whole once more":     {one, []string{f(a0, "x", `{"n":`), f(i0, "", "1}"), f(a0, "x", `{"n":1}`)}},
		"an id on the second only": {one + " x{}", []string{f(i0, "x", `{"n":1}`), f(b0, "x", "")}},
		"placeholder first":        {one, []string{f(a0, "x", "{}"), f(i0, "", `{"n":1}`)}},
		"object and empty":         {`x{"n":1} y{} z{}`, []string{f(a0, "x", object{"n": 1}), f(b1, "y", ""), f("", "z", nil)}},
	} {
		t.Run(name, func(t *testing.T) {
			o := ask(t, serve(t, stream(c.fragments...)).open(t, "test:m"))
			var got []string
			for _, call := range o.Calls {
				got = append(got, call.Name+string(call.Args)+call.Fault)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %v (%v), want %s", got, o.err, c.want)
			}
		})
	}
}

func TestACutCallIsFaultedAndAWholeOneIsNot(t *testing.T) {
	s := serve(t, raw(200, data(delta(`"tool_calls":[{"id":"a","function":{"name":"x","arguments":"{}"}},`+
		`{"id":"b","function":{"name":"write","arguments":"{\"content\":\"hal"}}]`), finish("length"))))
	o := ask(t, s.open(t, "test:m"))
	if len(o.Calls) != 2 || o.Calls[0].Fault != "" || !strings.Contains(o.Calls[1].Fault, "cut off") || string(o.Calls[1].Args) != "{}" {
		t.Errorf("got %+v", o)
	}
}

func TestUsageIsReadAndPriced(t *testing.T) {
	for _, cached := range []string{`"prompt_tokens_details":{"cached_tokens":600}`, `"prompt_cache_hit_tokens":600`, `"cached_tokens":600,"cost":{}`} {
		s := serve(t, raw(200, data(delta(`"content":"a"`), finish("stop"), `{"usage":{"prompt_tokens":1000,"completion_tokens":50,`+cached+`}}`)))
		o := ask(t, s.open(t, "test:m", func(_ *Options, p *Provider) { p.Prices = map[string]Price{"m": {Input: 2, Cached: 1, Output: 10}} }))
		if want := (agent.Usage{Input: 1000, Cached: 600, Output: 50, Cost: 0.0019}); o.Usage != want {
			t.Errorf("%s: got %+v", cached, o.Usage)
		}
	}
}

func TestResponsesRoundTrip(t *testing.T) {
	reasoning := `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"t"}],"encrypted_content":"sealed"}`
	message := `{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"a"}]}`
	call := `{"type":"function_call","call_id":"c","name":"read","arguments":"{}"}`
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	whole := `{"output":[` + reasoning + "," + message + "," + call + `],"usage":{"input_tokens":9,"output_tokens":2}}`
	completed := `{"type":"response.completed","response":` + whole + `}`
	for name, body := range map[string]string{
		"deltas": data(`{"type":"response.reasoning_summary_text.delta","delta":"t"}`, done(reasoning),
			`{"type":"response.output_text.delta","delta":"a"}`, done(message),
			`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c","name":"read"}}`,
			`{"type":"response.function_call_arguments.delta","delta":"{}"}`, done(call), completed),
		"items only":      data(done(reasoning), done(message), done(call), completed),
		"last event only": data(completed),
		"stream ignored":  whole,
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, raw(200, data(`{"type":"response.output_text.delta","delta":"cut"}`)), raw(200, body))
			c := s.open(t, "openai:m", func(o *Options, _ *Provider) { o.Effort = "high" })
			o := ask(t, c)
			if o.shown != "a" || o.Text != "a" || o.thought != "t" || len(o.Calls) != 1 || o.Usage.Input != 9 || s.paths[0] != "/v1/responses" {
				t.Fatalf("got %+v", o)
			}
			send(t, c, agent.Request{System: "Be brief.", Tools: []agent.Tool{{Name: "read", Schema: []byte(`{}`)}},
				Messages: resumed(t, user("Hi"), o.Message, result("c", agent.Image{MIME: "image/png", Data: []byte("png")}))})
			wantAll(t, s.last(), `"encrypted_content":"sealed"`, `"strict":false`, `"store":false`, `"effort":"high"`, `"phase":"commentary"`,
				`"instructions":"Be brief."`, `{"type":"function_call","call_id":"c","name":"read","arguments":"{}"}`, `"image_url":"data:image/png;base64,cG5n"`)
			wantNone(t, s.last(), "rs_1")
		})
	}
}

func TestResponsesReportCutsAndFailures(t *testing.T) {
	o := ask(t, serve(t, raw(200, data(`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c","name":"w"}}`,
		`{"type":"response.function_call_arguments.delta","delta":"{\"a"}`,
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`))).open(t, "openai:m"))
	if len(o.Calls) != 1 || o.Calls[0].Fault == "" {
		t.Errorf("got %+v", o)
	}
	for _, event := range []string{`{"type":"response.failed","response":{"error":{"message":"not allowed"}}}`, `{"type":"error","message":"not allowed"}`} {
		wantAll(t, fmt.Sprint(ask(t, serve(t, raw(200, data(event))).open(t, "openai:m")).err), "not allowed")
	}
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	event := data(delta(`"content":"` + strings.Repeat("x", 1<<20) + `"`))
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			fmt.Fprint(w, event)
		}
	})
	_, err := s.open(t, "test:m").Generate(t.Context(), agent.Request{})
	wantAll(t, fmt.Sprint(err), "16 MB")
}

func FuzzStream(f *testing.F) {
	for _, seed := range []string{
		data(delta(`"content":"<think>a</think>b","tool_calls":[{"index":0,"function":{"name":"x","arguments":"{"}}]`), finish("length"), "[DONE]"),
		data(delta(`"content":[{"thinking":"t"}],"reasoning_details":[{"index":[],"text":"a"},{"data":1}]`)),
		data(`{"type":"response.completed","response":{"output":[{"type":"reasoning","content":[{}]}]}}`),
		data(delta(`"content":"a</think><tool_call>{'name':'read','args':[None,]}<function=x><parameter=y>1</parameter>"`)),
		claudeEvents("tool_use", thoughtBlock, callBlock),
		`error: {"code":503}`, "<html>", `[{"error":"x"}]`, "data: null\ndata: 1],[2",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		filtered, _ := io.ReadAll(&eventFilter{lines: bufio.NewScanner(bytes.NewReader(body))})
		for _, w := range []wire{chatWire{}, responsesWire{}, messagesWire{}} {
			var shown strings.Builder
			d := newDraft(agent.Request{Tools: fileTools, Emit: func(event agent.Event) {
				if text, ok := event.(agent.TextEvent); ok {
					shown.WriteString(text.Text)
				} else if _, voided := event.(agent.RetryEvent); voided {
					shown.Reset()
				}
			}}, 0)
			for line := range bytes.Lines(filtered) {
				if f := w.read(d, line[len("data: ["):len(line)-len("]\n")]); f != nil {
					f.overflow()
				}
			}
			complete := d.conclude() == nil && !d.isPaused()
			d.events.flush()
			m := d.message("test", d.usage)
			if m.Text != shown.String() || complete && m.Text == "" && m.Calls == nil ||
				slices.ContainsFunc(m.Calls, func(c agent.Call) bool { return c.Name == "" }) {
				t.Fatalf("showed %q for %+v", shown.String(), m)
			}
		}
	})
}

func BenchmarkReply(b *testing.B) {
	for _, size := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			c := serve(b, stream(slices.Repeat([]string{`"content":"four"`}, size/4)...)).open(b, "test:m")
			for b.Loop() {
				if m, err := c.Generate(b.Context(), agent.Request{}); len(m.Text) != size {
					b.Fatal(err)
				}
			}
		})
	}
}
