package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
)

// Each block is its start, and then its deltas.
var (
	thoughtBlock  = []string{`{"type":"thinking","thinking":""}`, `{"thinking":"<想>"}`, `{"signature":"sig-1"}`}
	redactedBlock = []string{`{"type":"redacted_thinking","data":"sealed"}`}
	callBlock     = []string{`{"type":"tool_use","id":"t1","name":"read","input":{}}`, `{"partial_json":"{\"path\":"}`, `{"partial_json":"\"<a>\"}"}`}
)

func textBlock(text string) []string {
	return []string{`{"type":"text","text":""}`, `{"text":"` + text + `"}`}
}

func claudeEvents(stop string, blocks ...[]string) string {
	events := []string{`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":900,"cache_creation_input_tokens":90,"output_tokens":1}}}`}
	for i, b := range blocks {
		events = append(events, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, b[0]), `{"type":"ping"}`)
		for _, delta := range b[1:] {
			events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, i, delta))
		}
	}
	return data(append(events, `{"type":"message_delta","delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":7}}`, `{"type":"message_stop"}`)...)
}

func claude(stop string, blocks ...[]string) http.HandlerFunc {
	return raw(200, claudeEvents(stop, blocks...))
}

var claudeFine = claude("end_turn", textBlock("Fine."))

func onMessages(_ *Options, p *Provider) { p.API = "messages" }

func effort(level string) func(*Options, *Provider) {
	return func(o *Options, _ *Provider) { o.Effort = level }
}

func work(history ...agent.Message) agent.Request {
	return agent.Request{System: "Be brief.", Tools: fileTools, Messages: history}
}

func TestMessagesRoundTrip(t *testing.T) {
	var header http.Header
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		header = r.Header
		claude("tool_use", thoughtBlock, textBlock("One."), redactedBlock, callBlock)(w, r)
	})
	c := s.open(t, "anthropic:claude-sonnet-5", onMessages)
	o := send(t, c, work(user("Hi")))
	cost := (10*2 + 900*0.2 + 90*2.5 + 7*10) / 1e6
	if o.summary() != `One.|read{"path":"<a>"}` || o.thought != "<想>" || o.Usage != (agent.Usage{Input: 1000, Cached: 900, Output: 7, Cost: cost}) {
		t.Fatalf("got %+v", o)
	}
	wantAll(t, fmt.Sprint(s.paths, header), "/v1/messages", "X-Api-Key:["+testKey, "Anthropic-Version")

	failed := result("t1", picture)
	failed.Failed = true
	history := []agent.Message{user("Hi"), o.Message, failed, user("steer")}
	send(t, c, work(history...))
	before := s.last()
	wantAll(t, before, `"max_tokens":128000`, `"input_schema"`, `"system":[{"type":"text","text":"Be brief.","cache_control"`,
		`[{"signature":"sig-1","thinking":"<想>","type":"thinking"},{"type":"text","text":"One."},{"data":"sealed","type":"redacted_thinking"},`+
			`{"type":"tool_use","id":"t1","name":"read","input":{"path":"<a>"}}]},{"role":"user","content":[{"type":"tool_result"`,
		`"data":"cG5n"`, `"is_error":true},{"type":"text","text":"steer","cache_control":{"type":"ephemeral"}}]}]}`)
	var loaded []agent.Message
	stored, _ := json.Marshal(history) // which escapes < and >
	if err := json.Unmarshal(stored, &loaded); err != nil {
		t.Fatal(err)
	}
	send(t, c, work(loaded...))
	if s.last() != before {
		t.Errorf("after a resume:\n%s\nbefore:\n%s", s.last(), before)
	}
}

func TestAnthropicSpeaksMessagesAtAnyAddress(t *testing.T) {
	for address, bearer := range map[string]string{"": "", "https://relay.test/v1": "Bearer k"} {
		c, err := Open("anthropic:m", Options{Getenv: env("ANTHROPIC_API_KEY", "k"), Providers: map[string]Provider{"anthropic": {BaseURL: address}}})
		if err != nil {
			t.Fatal(err)
		}
		req := httptest.NewRequest(http.MethodPost, "/", nil)
		c.addHeaders(req)
		if c.provider.API != "messages" || req.Header.Get("Authorization") != bearer || req.Header.Get("X-Api-Key") != "k" {
			t.Errorf("at %q: %+v sends %v", address, c.provider, req.Header)
		}
	}
}

func TestCacheMarksReachTheLastRequest(t *testing.T) {
	s := serve(t, claudeFine)
	c := s.open(t, "test:m", onMessages)
	c.habits.Or(uint64(movesCacheMark))
	send(t, c, work(user("Hi")))
	send(t, c, work(user("Hi"), calling("a"), result("a")))
	wantAll(t, s.last(), `{"cache_control":{"type":"ephemeral"},`, strings.TrimSuffix(s.requests()[0], "]}"))

	ids := strings.Split("abcdefghijkl", "")
	wide := []agent.Message{user("Hi"), calling(ids...)}
	for _, id := range ids {
		wide = append(wide, result(id))
	}
	send(t, c, work(wide...))
	wantAll(t, s.last(), `"text":"Hi","cache_control"`)
	ask(t, c)
	wantNone(t, s.last(), "cache_control")
}

func TestThinkingIsAskedForAsTheModelTakesIt(t *testing.T) {
	const adaptive = `"thinking":{"display":"summarized","type":"adaptive"}`
	for _, c := range []struct{ model, effort, refusal, want string }{
		{"claude-opus-5", "", "", adaptive},
		{"claude-opus-5", "max", "", `"output_config":{"effort":"max"}`},
		{"claude-haiku-4-5", "low", "", `{"budget_tokens":4000,"type":"enabled"}`},
		{"other", "max", "", `{"budget_tokens":20480,"type":"enabled"}`},
		{"other", "none", "", `{"type":"disabled"}`},
		{"other", "low", `"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive"`, adaptive},
		{"claude-x", "low", "thinking: Input tag 'adaptive' does not match", `"budget_tokens":4000`},
	} {
		script := []http.HandlerFunc{refuse(400, c.refusal), claudeFine}
		if c.refusal == "" {
			script = script[1:]
		}
		s := serve(t, script...)
		wantAll(t, ask(t, s.open(t, "test:"+c.model, onMessages, effort(c.effort))).Text, "Fine.")
		wantAll(t, s.last(), c.want)
	}
}

func TestStaleThinkingIsDroppedOnceAndNewThinkingIsKept(t *testing.T) {
	signed := func(signature string) http.HandlerFunc {
		return claude("tool_use", []string{`{"type":"thinking","thinking":"t","signature":"` + signature + `"}`}, callBlock)
	}
	s := serve(t, signed("old-sig"), func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "old-sig") {
			refuse(400, "Invalid `signature` in `thinking` block. The block is bound to a different conversation.")(w, r)
		} else {
			signed("new-sig")(w, r)
		}
	})
	history := []agent.Message{user("Hi")}
	for range 3 { // each round is a new process
		history = resumed(t, append(history, send(t, s.open(t, "test:m", onMessages), work(history...)).Message, result("t1"))...)
	}
	wantAll(t, s.last(), "new-sig")
	if n := len(s.requests()); n != 4 {
		t.Errorf("%d requests, want 4", n)
	}
}

func TestMessagesStopReasons(t *testing.T) {
	search := []string{`{"type":"server_tool_use","id":"s","name":"web_search","input":{}}`, `{"partial_json":"{\"q\":1}"}`}
	s := serve(t, raw(529, "Overloaded"), raw(200, data(`{"type":"error","error":{"type":"overloaded_error","message":"Busy"}}`)),
		claude("pause_turn", textBlock("Wait. "), search), claudeFine)
	if o := ask(t, s.open(t, "test:m", onMessages)); o.Text != "Wait. Fine." || len(o.retries) != 2 || len(o.billed) != 1 {
		t.Errorf("got %+v", o)
	}
	wantAll(t, s.last(), `"input":{"q":1},"name":"web_search"`)

	reply := func(h http.HandlerFunc) outcome { return ask(t, serve(t, h).open(t, "test:m", onMessages)) }
	wantAll(t, fmt.Sprint(reply(claude("refusal")).err), "content filter")
	wantAll(t, reply(claude("max_tokens", callBlock[:2])).Calls[0].Fault, "cut off")
	wantAll(t, reply(raw(200, `{"type":"message","content":[{"type":"tool_use","name":"read","input":{"path":"a"}}]}`)).summary(), readsA)
	if _, overflows := errors.AsType[*agent.OverflowError](reply(claude("model_context_window_exceeded", textBlock("Ha"))).err); !overflows {
		t.Error("a full window is no overflow")
	}
}

func TestAnthropicsListIsReadToItsEnd(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			claudeFine(w, r)
		case r.URL.Query().Get("after_id") == "":
			fmt.Fprint(w, `{"data":[{"id":"a"}],"has_more":true,"last_id":"a"}`)
		default:
			fmt.Fprint(w, `{"data":[{"id":"m","max_input_tokens":500000,"max_tokens":9000,"capabilities":{"thinking":{"types":{"adaptive":{"supported":true}}},`+
				`"effort":{"supported":true,"low":{"supported":true},"max":{"supported":false}}}}]}`)
		}
	})
	c := s.open(t, "anthropic:m", onMessages)
	c.Discover(t.Context())
	ask(t, c)
	wantAll(t, s.last(), `"max_tokens":9000`, "adaptive")
	if c.Window() != 500000 || !slices.Equal(c.Efforts(), []string{"low"}) {
		t.Errorf("a window of %d, and efforts %v", c.Window(), c.Efforts())
	}
}
