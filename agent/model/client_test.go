package model

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
)

func env(pairs ...string) func(string) string {
	return func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

func TestNamesSplitOnlyAtKnownProviders(t *testing.T) {
	custom := env("OPENAI_BASE_URL", "http://localhost:9/v1/")
	for _, c := range []struct {
		name string
		o    Options
		want string
	}{
		{"qwen3:8b", Options{Getenv: custom}, "qwen3:8b http://localhost:9/v1 chat"},
		{"openai:gpt", Options{Getenv: custom}, "gpt http://localhost:9/v1 chat"},
		{"ollama:qwen3:8b", Options{Getenv: custom}, "qwen3:8b http://localhost:11434/v1 chat"},
		{"gpt", Options{Getenv: env("OPENAI_API_KEY", "k")}, "gpt https://api.openai.com/v1 responses"},
		{"deepseek:", Options{Getenv: env()}, " https://api.deepseek.com/v1 chat"},
		{"azure:d", Options{Getenv: env("AZURE_OPENAI_ENDPOINT", "https://x.test/", "AZURE_OPENAI_API_KEY", "k")}, "d https://x.test/openai/v1 responses"},
		{"kimi:k", Options{Getenv: env("MINE", "k"), Providers: map[string]Provider{"kimi": {APIKeyEnv: "MINE"}}}, "k https://api.moonshot.cn/v1 chat"},
	} {
		client, err := Open(c.name, c.o)
		if err != nil {
			t.Fatal(err)
		}
		if got := client.model + " " + client.BaseURL() + " " + client.provider.API; got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWrongConfigurationFailsAtOpen(t *testing.T) {
	const url = "http://localhost:9/v1"
	for want, p := range map[string]Provider{
		"set base_url":        {},
		"must look like":      {BaseURL: "localhost:8000"},
		"no key: set UNSET":   {BaseURL: url, APIKeyEnv: "UNSET"},
		"not the key itself":  {BaseURL: url, APIKeyEnv: testKey},
		"copy the key again":  {BaseURL: url, APIKeyEnv: "WIDE"},
		`must be "chat"`:      {BaseURL: url, API: "grpc"},
		"forbidden character": {BaseURL: url, Headers: map[string]string{"A": "b\r\nC: d"}},
		`cannot set "model"`:  {BaseURL: url, ExtraBody: object{"model": "x"}},
	} {
		_, err := Open("mine:m", Options{Getenv: env("WIDE", testKey+"。"), Providers: map[string]Provider{"mine": p}})
		wantAll(t, fmt.Sprint(err), want)
		wantNone(t, fmt.Sprint(err), testKey)
	}
}

func TestANameIsAModel(t *testing.T) {
	t.Setenv("DEEPSEEK_API_KEY", "")
	_, err := agent.New(agent.Config{Model: Name("deepseek:chat")})
	wantAll(t, fmt.Sprint(err), "DEEPSEEK_API_KEY")

	t.Setenv("OPENAI_BASE_URL", serve(t, fine).URL)
	t.Setenv("OPENAI_API_KEY", "")
	if reply, err := Name("m").Generate(t.Context(), agent.Request{}); reply.Text != "Fine." {
		t.Error(err)
	}
}

// pages serves these bodies by path, and 404 for the rest.
func pages(bodies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if body, found := bodies[r.URL.Path]; found {
			fmt.Fprint(w, body)
		} else {
			http.NotFound(w, r)
		}
	}
}

func TestTheWindowIsDiscovered(t *testing.T) {
	for want, bodies := range map[int]map[string]string{
		defaultWindow: {"/v1/models": `{"data":[{"id":"m"},{"id":"n","context_length":5}]}`},
		65536:         {"/v1/models": `{"data":[{"id":"m","max_model_len":65536}]}`},
		8192:          {"/props": `{"default_generation_settings":{"n_ctx":8192}}`},
		9000:          {"/api/v0/models": `{"data":[{"id":"m","max_context_length":32768,"loaded_context_length":9000}]}`},
	} {
		c := serve(t, pages(bodies)).open(t, "test:m")
		if warnings := c.Discover(t.Context()); c.Window() != want || len(warnings) > 0 {
			t.Errorf("got %d and %v, want %d", c.Window(), warnings, want)
		}
	}
}

func TestOllamasRunningWindowIsBelieved(t *testing.T) {
	c := serve(t, pages(map[string]string{"/api/ps": `{"models":[{"name":"qwen3:latest","context_length":4096}]}`,
		"/api/show": `{"model_info":{"qwen3.context_length":40960}}`})).open(t, "ollama:qwen3")
	wantAll(t, strings.Join(c.Discover(t.Context()), ""), "4096", "40960", "OLLAMA_CONTEXT_LENGTH")
	if again := c.Discover(t.Context()); c.Window() != 4096 || len(again) > 0 {
		t.Errorf("a window of %d, and again %v", c.Window(), again)
	}
}

func TestModelsAreListed(t *testing.T) {
	names, err := serve(t, raw(200, `{"data":[{"id":"models/b"},{"id":"a"}]}`)).open(t, "gemini:").Models(t.Context())
	if !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("got %v, %v", names, err)
	}
}

func TestDiagnoseNamesWhatIsWrong(t *testing.T) {
	healthy := func(path, body string) http.HandlerFunc {
		bodies := map[string]string{"/v1/models": `{"data":[{"id":"m"}]}`,
			"/v1/chat/completions": data(delta(`"tool_calls":[{"function":{"name":"echo","arguments":"{}"}}]`), "[DONE]")}
		bodies[path] = body
		return pages(bodies)
	}
	for want, c := range map[string]struct {
		reply http.HandlerFunc
		path  string
	}{
		"":                {healthy("", ""), "/v1"},
		"lacks /v1":       {healthy("", ""), ""},
		"--jinja":         {healthy("/v1/chat/completions", data(delta(`"content":"echo"`), "[DONE]")), "/v1"},
		"too small":       {healthy("/props", `{"default_generation_settings":{"n_ctx":2048}}`), "/v1"},
		"No key was sent": {refuse(401, "who?"), "/v1"},
	} {
		s, wrong := serve(t, c.reply), ""
		for _, f := range s.open(t, "test:m", func(_ *Options, p *Provider) { *p = Provider{BaseURL: s.URL + c.path} }).Diagnose(t.Context()) {
			if !f.OK {
				wrong += f.Text + "\n"
			}
		}
		if !strings.Contains(wrong, want) || want == "" && wrong != "" {
			t.Errorf("got %q, want %q", wrong, want)
		}
	}
}
