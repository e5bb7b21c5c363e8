package model

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/agent"
)

// Property tests repeat themselves unless -rapid.seed says otherwise.
var _ = flag.Set("rapid.seed", "1")

const testKey = "sk-test-0123456789"

// server answers each request with the next handler of its script, and the last one ever after.
type server struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
	paths  []string
	peers  map[string]bool
}

func serve(t testing.TB, script ...http.HandlerFunc) *server {
	s := &server{peers: map[string]bool{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		next := script[min(len(s.bodies), len(script)-1)]
		s.bodies, s.paths, s.peers[r.RemoteAddr] = append(s.bodies, string(body)), append(s.paths, r.URL.Path), true
		s.mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		next(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string(nil), s.bodies...)
}

func (s *server) last() string { return s.requests()[len(s.requests())-1] }

// open returns a client whose provider, built in or not, is served by s.
func (s *server) open(t testing.TB, name string, adjust ...func(*Options, *Provider)) *Client {
	t.Helper()
	o := Options{Getenv: func(name string) string { return map[string]string{"KEY": testKey}[name] }}
	p := Provider{BaseURL: s.URL + "/v1", APIKeyEnv: "KEY"}
	for _, apply := range adjust {
		apply(&o, &p)
	}
	provider, _, _ := strings.Cut(name, ":")
	o.Providers = map[string]Provider{provider: p}
	c, err := Open(name, o)
	if err != nil {
		t.Fatal(err)
	}
	c.firstWait = time.Millisecond
	return c
}

func raw(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func data(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

// stream is a complete reply whose deltas have these fields.
func stream(deltas ...string) http.HandlerFunc {
	var events []string
	for _, fields := range deltas {
		events = append(events, delta(fields))
	}
	return raw(200, data(append(events, finish("stop"), "[DONE]")...))
}

var fine = stream(`"content":"Fine."`)

func refuse(status int, message string) http.HandlerFunc {
	return raw(status, string(encode(object{"error": object{"message": message}})))
}

func user(text string) agent.Message { return agent.Message{Role: agent.RoleUser, Text: text} }

func result(id string, images ...agent.Image) agent.Message {
	return agent.Message{Role: agent.RoleTool, CallID: id, Text: "result of " + id, Images: images}
}

func calling(ids ...string) agent.Message {
	m := agent.Message{Role: agent.RoleAssistant}
	for _, id := range ids {
		m.Calls = append(m.Calls, agent.Call{ID: id, Name: "read", Args: json.RawMessage(`{"path":"<a>"}`)})
	}
	return m
}

// outcome is a reply, and what was shown of it once retries had voided their part.
type outcome struct {
	agent.Message
	err            error
	shown, thought string
	retries        []agent.RetryEvent
	notices        []string
	billed         []agent.Usage
}

func ask(t testing.TB, c *Client, history ...agent.Message) outcome {
	if history == nil {
		history = []agent.Message{user("Hello.")}
	}
	return send(t, c, agent.Request{Messages: history})
}

func send(t testing.TB, c *Client, req agent.Request) (o outcome) {
	req.Emit = func(event agent.Event) {
		switch e := event.(type) {
		case agent.TextEvent:
			o.shown += e.Text
		case agent.ReasoningEvent:
			o.thought += e.Text
		case agent.RetryEvent:
			o.shown, o.thought, o.retries = "", "", append(o.retries, e)
		case agent.UsageEvent:
			o.billed = append(o.billed, e.Usage)
		case agent.NoticeEvent:
			o.notices = append(o.notices, e.Text)
		}
	}
	o.Message, o.err = c.Generate(t.Context(), req)
	return o
}

// resumed returns messages as they come back from storage.
func resumed(t testing.TB, messages ...agent.Message) (loaded []agent.Message) {
	if err := json.Unmarshal(encode(messages), &loaded); err != nil {
		t.Fatal(err)
	}
	return loaded
}

func wantAll(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in:\n%s", part, text)
		}
	}
}

func wantNone(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("found %s in:\n%s", part, text)
		}
	}
}
