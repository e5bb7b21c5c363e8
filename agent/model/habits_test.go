package model

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// The bodies here are what llama-server really sends, cut down to the fields that matter.
func llamaServer(supportsTools string, completion http.HandlerFunc) http.HandlerFunc {
	rest := pages(map[string]string{"/v1/models": `{"data":[{"id":"smol.gguf"}]}`,
		"/props": `{"default_generation_settings":{"n_ctx":8192},"chat_template_caps":{"supports_tools":` + supportsTools + `}}`})
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/chat/completions" {
			completion(w, r)
		} else {
			rest(w, r)
		}
	}
}

func TestDiagnoseFindsOneFaultInALlamaServer(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"too small for tools": llamaServer("true", fine),
		"with --jinja":        llamaServer("true", raw(500, `{"error":{"code":500,"message":"tools param requires --jinja flag","type":"server_error"}}`)),
		"output limit":        llamaServer("true", raw(200, data(finish("length"), "[DONE]"))),
		"exceeds the available": llamaServer("true", raw(400, `{"error":{"code":400,"message":"request (9810 tokens) exceeds the available `+
			`context size (8192 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":9810,"n_ctx":8192}}`)),
	} {
		var faults []string
		for _, f := range serve(t, handler).open(t, "llamacpp:any-name").Diagnose(t.Context()) {
			if !f.OK {
				faults = append(faults, f.Text)
			}
		}
		if len(faults) != 1 || !strings.Contains(faults[0], want) {
			t.Errorf("got %q, want only %q", faults, want)
		}
	}
}

func TestMistralGetsItsThinkingBackAsItCame(t *testing.T) {
	thought := func(text string) string {
		return `"content":[{"type":"thinking","thinking":[{"type":"text","text":"` + text + `"}]}]`
	}
	s := serve(t, stream(thought("one "), thought("two"), `"content":"Answer."`), fine, fine, refuse(422, "unknown chunk type: thinking"), fine)
	c := s.open(t, "mistral:m")
	history := resumed(t, user("Hello."), ask(t, c).Message, user("Go on."))
	ask(t, c, history...)
	wantAll(t, s.last(), `"content":[{"thinking":[{"text":"one two","type":"text"}],"type":"thinking"},{"text":"Answer.","type":"text"}]`)
	ask(t, s.open(t, "other:m"), history...)
	wantNone(t, s.last(), "one two")
	wantAll(t, ask(t, c, history...).Text, "Fine.")
	wantNone(t, s.last(), "one two")
}

func TestACallThatFillsMistralsWindowDoesNotRun(t *testing.T) {
	cut := data(delta(`"tool_calls":[{"function":{"name":"write","arguments":"{\"pa"}}]`), finish("model_length"), "[DONE]")
	wantAll(t, ask(t, serve(t, raw(200, cut)).open(t, "mistral:m")).Calls[0].Fault, "cut off")
}

func TestAnEffortThatOllamaRefusesCostsNoReasoning(t *testing.T) {
	s := serve(t, stream(`"reasoning":"thought"`, `"content":"Answer."`), func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "reasoning_effort") {
			refuse(400, `invalid reasoning value: 'minimal' (must be "high", "medium", "low", or "none")`)(w, r)
		} else {
			fine(w, r)
		}
	})
	first := ask(t, s.open(t, "ollama:m")).Message
	o := ask(t, s.open(t, "ollama:m", func(o *Options, _ *Provider) { o.Effort = "minimal" }), user("Hello."), first, user("Go on."))
	wantAll(t, strings.Join(o.notices, ""), "a reasoning effort")
	wantAll(t, s.last(), `"reasoning":"thought"`)
}

// llama-server offers to keep a connection alive, and closes it after a stream all the same.
func TestAStaleConnectionIsNoFailure(t *testing.T) {
	c := serve(t, fine, fine, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, fine).open(t, "llamacpp:m")
	ask(t, c)
	ask(t, c) // this connection is kept
	if o := ask(t, c); o.Text != "Fine." || len(o.retries) > 0 {
		t.Errorf("got %+v", o)
	}
}

func TestLlamaServerTellsWhetherAModelIsSmall(t *testing.T) {
	const smol, large = `{"id":"a","meta":{"n_params":3075098624}}`, `{"id":"b","meta":{"n_params":4022468096}}`
	for _, c := range []struct {
		models  string
		setting *bool
		want    bool
	}{{smol, nil, true}, {large, nil, false}, {`{"id":"a"}`, nil, false}, {smol + "," + large, nil, false}, {smol, new(false), false}, {large, new(true), true}} {
		s := serve(t, pages(map[string]string{"/props": `{"default_generation_settings":{"n_ctx":8192}}`, "/v1/models": `{"data":[` + c.models + `]}`}))
		client := s.open(t, "llamacpp:m", func(_ *Options, p *Provider) { p.Small = c.setting })
		client.Discover(t.Context())
		if client.IsSmall() != c.want {
			t.Errorf("%+v: got %v", c, !c.want)
		}
	}
}
