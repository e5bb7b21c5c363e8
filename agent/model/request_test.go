package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
)

var picture = agent.Image{MIME: "image/png", Data: []byte("png")}

func TestAPlainRequestIsLean(t *testing.T) {
	s := serve(t, fine)
	send(t, s.open(t, "test:m"), agent.Request{System: "简短", Messages: []agent.Message{user("<a>"), calling("c"), result("c")},
		Tools: []agent.Tool{{Name: "read", Description: "Read.", Schema: []byte(`{"type": "object"}`)}}})
	want := `{"model":"m","stream":true,"stream_options":{"include_usage":true},` +
		`"tools":[{"type":"function","function":{"name":"read","description":"Read.","parameters":{"type":"object"}}}],` +
		`"messages":[{"role":"system","content":"简短"},{"role":"user","content":"<a>"},` +
		`{"role":"assistant","content":"","tool_calls":[{"id":"c","type":"function","function":{"name":"read","arguments":"{\"path\":\"<a>\"}"}}]},` +
		`{"role":"tool","tool_call_id":"c","content":"result of c"}]}`
	if s.last() != want {
		t.Errorf("got  %s\nwant %s", s.last(), want)
	}
}

func TestSettingsReachTheServer(t *testing.T) {
	var got *http.Request
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { got = r; fine(w, r) })
	ask(t, s.open(t, "openrouter:anthropic/claude", func(o *Options, p *Provider) {
		o.Effort, p.Headers, p.ExtraBody = "low", map[string]string{"X-Team": "red"}, object{"top_k": 5}
		p.BaseURL += "/chat/completions?version=2"
	}))
	wantAll(t, s.last(), `"reasoning":{"effort":"low"}`, `"top_k":5`, `"cache_control":{"type":"ephemeral"}`)
	wantAll(t, fmt.Sprint(got.URL, got.Header), "/v1/chat/completions?version=2", "X-Team:[red]", "Bearer "+testKey)
}

func TestEachRequestExtendsTheLastOnAKeptConnection(t *testing.T) {
	history := []agent.Message{user("bad \xff\xfe bytes \u2028"), calling("a", "b"), result("a", picture), result("b"), user("steer"), calling("c"), result("c")}
	for _, name := range []string{"test:m", "mistral:m", "gemini:m", "openai:m"} {
		s := serve(t, raw(200, data(`{"type":"response.output_text.delta","delta":"a","choices":[{"delta":{"content":"a"}}]}`, "[DONE]")))
		c := s.open(t, name)
		for _, n := range []int{1, 4, 5} {
			ask(t, c, history[:n]...)
		}
		ask(t, s.open(t, name), resumed(t, history...)...)
		for i, body := range s.requests()[1:] {
			if !json.Valid([]byte(body)) || !strings.HasPrefix(body, strings.TrimSuffix(s.requests()[i], "]}")) {
				t.Errorf("%s: %s\ndoes not extend %s", name, body, s.requests()[i])
			}
		}
		if len(s.peers) != 1 {
			t.Errorf("%s: %d connections", name, len(s.peers))
		}
	}
}

func TestNativeDataGoesBackOnlyToItsProvider(t *testing.T) {
	const call = `"tool_calls":[{"id":"c","function":{"name":"read","arguments":"{}"},"extra_content":{"google":{"thought_signature":"c2ln"}}}]`
	for want, deltas := range map[string][]string{
		`"reasoning_content":"ponder"`:     {`"reasoning_content":"pon"`, `"reasoning_content":"der"`},
		`"reasoning":"ponder"`:             {`"reasoning":"ponder"`},
		`"content":"<think>ponder</think>`: {`"content":"<think>ponder</think>"`},
		`"reasoning_details":[{"index":0,"signature":"s","text":"ponder","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`: {
			`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"pon","signature":""}]`,
			`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"der","signature":"s"},{"type":"reasoning.encrypted","data":"x"}]`},
	} {
		s := serve(t, stream(append(deltas, call)...))
		history := resumed(t, user("Hi"), ask(t, s.open(t, "minimax:m")).Message, result("c"))
		ask(t, s.open(t, "minimax:m"), history...)
		wantAll(t, s.last(), want, `"extra_content":{"google":{"thought_signature":"c2ln"}}`)
		ask(t, s.open(t, "other:m"), history...)
		wantNone(t, s.last(), "ponder", "c2ln")
	}
}

func TestAnotherModelsCallsGetWhatTheProviderInsistsOn(t *testing.T) {
	for name, want := range map[string]string{"gemini:m": "skip_thought_signature_validator", "deepseek:m": `"reasoning_content"`} {
		s := serve(t, fine)
		ask(t, s.open(t, name), user("Hi"), calling("c"), result("c"))
		wantAll(t, s.last(), want)
	}
}

func TestRefusalsTeachHabits(t *testing.T) {
	thinker := calling("call_one", "call_two")
	thinker.Reasoning, thinker.Native = "hm", []byte(`{"from":"test","field":"reasoning_content"}`)
	req := agent.Request{Schema: []byte(`{}`), Tools: []agent.Tool{{Name: "x", Schema: []byte(`{"properties":{"list":{"type":"array"}}}`)}},
		Messages: []agent.Message{user("Hi"), thinker, result("call_one", picture), result("call_two"), user("steer")}}
	const userAfterTool = `"result of \w+"},{"role":"user"`
	for _, c := range []struct {
		offence, words string
		notices        int
	}{
		{`stream_options`, "Unrecognized request argument supplied: stream_options", 0},
		{`reasoning_effort`, "Unsupported parameter: 'reasoning_effort'", 1},
		{`response_format`, "response_format is unavailable", 0},
		{`reasoning_content`, "messages.1.reasoning_content: Extra inputs are not permitted", 0},
		{`image_url`, "unknown variant `image_url`, expected `text`", 1},
		{`image_url`, "no reason", 1},
		{userAfterTool, "Unexpected role 'user' after role 'tool'", 0},
		{userAfterTool + `|"call_one"`, "no reason", 0},
		{`"list":{"type":"array"}`, "array schema missing items", 0},
	} {
		t.Run(c.words, func(t *testing.T) {
			s := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); regexp.MustCompile(c.offence).Match(body) {
					refuse(400, c.words)(w, r)
				} else {
					fine(w, r)
				}
			})
			client := s.open(t, "test:m", func(o *Options, _ *Provider) { o.Effort = "low" })
			o := send(t, client, req)
			if o.err != nil || len(o.notices) != c.notices {
				t.Fatalf("got %+v", o)
			}
			req := req
			req.Messages = append(slices.Clip(req.Messages), o.Message, user("Go on."))
			if c.words == "no reason" { // a guess is believed the second time
				send(t, client, req)
			}
			learned := len(s.requests())
			if send(t, client, req); learned < 2 || len(s.requests()) != learned+1 {
				t.Errorf("%d requests to learn, %d in all", learned, len(s.requests()))
			}
		})
	}
}

func TestAGuessThatDidNotHelpIsForgotten(t *testing.T) {
	down := true
	s := serve(t, refusing(func(string) bool { return down }, refuse(400, "no")))
	c, history := s.open(t, "test:m"), []agent.Message{user("Hi"), calling("c"), result("c")}
	first := ask(t, c, history...)
	down = false
	if first.err == nil || ask(t, c, history...).err != nil || s.last() != s.requests()[0] {
		t.Errorf("sent %v", s.requests())
	}
}

func TestToolsAreSentOnToResponses(t *testing.T) {
	s := serve(t, refuse(400, "Function tools with reasoning_effort are not supported. Please use /v1/responses instead."),
		raw(200, data(`{"type":"response.output_text.delta","delta":"a"}`, `{"type":"response.completed"}`)))
	if o := ask(t, s.open(t, "test:gpt-6-sol")); o.Text != "a" || s.paths[1] != "/v1/responses" {
		t.Errorf("got %+v at %v", o, s.paths)
	}
}

func TestStrictTurnsKeepResultsTogether(t *testing.T) {
	s := serve(t, fine)
	ask(t, s.open(t, "test:Devstral-Small"), user("Hi"), calling("call_1", "abcDEF123"), result("call_1", picture), result("abcDEF123"), user("steer"))
	var roles, ids []string
	for _, m := range regexp.MustCompile(`"role":"(\w+)"`).FindAllStringSubmatch(s.last(), -1) {
		roles = append(roles, m[1])
	}
	for _, m := range regexp.MustCompile(`id":"([a-zA-Z0-9]{9})"`).FindAllStringSubmatch(s.last(), -1) {
		ids = append(ids, m[1])
	}
	if strings.Join(roles, " ") != "user assistant tool tool assistant user assistant user" || len(ids) != 4 || ids[0] != ids[2] || ids[3] != "abcDEF123" {
		t.Errorf("sent %s", s.last())
	}
}

func TestSchemasGetTypesAndItems(t *testing.T) {
	b := &builder{settings: settings{habits: typedSchemas}}
	for loose, want := range map[string]string{
		`{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"string"}}}`:                    `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"string"}}}`,
		`{"type":"object","properties":{"a":{"type":"string","anyOf":[{"enum":["x"]},{"pattern":"y"}]}}}`: `{"properties":{"a":{"anyOf":[{"enum":["x"],"type":"string"},{"pattern":"y","type":"string"}]}},"type":"object"}`,
		`{"properties":{"a":true,"type":{"enum":[1]}}}`:                                                   `{"properties":{"a":{"type":"string"},"type":{"enum":[1],"type":"number"}},"type":"object"}`,
		`{"properties":{"a":{"title":"t","anyOf":[{"type":"null"},{"type":["array","null"]}]}}}`:          `{"properties":{"a":{"items":{"type":"string"},"title":"t","type":"array"}},"type":"object"}`,
	} {
		if got := string(b.schema([]byte(loose))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// BenchmarkRound is one request and reply over loopback, after 200 rounds that each read 3 KB.
func BenchmarkRound(b *testing.B) {
	s := &server{Server: httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fine(w, r)
	}))}
	defer s.Close()
	c, req := s.open(b, "test:m"), agent.Request{Messages: []agent.Message{user("Read them all.")}}
	for i := range 200 {
		id := fmt.Sprint("call_", i)
		req.Messages = append(req.Messages, calling(id), agent.Message{Role: agent.RoleTool, CallID: id, Text: strings.Repeat(id+" line\n", 220)})
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := c.Generate(b.Context(), req); err != nil {
			b.Fatal(err)
		}
	}
}
