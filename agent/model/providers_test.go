package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/model/internal/catalog"
)

func TestModelsThatTheDocsAndHintsNameAreInTheCatalogue(t *testing.T) {
	named := regexp.MustCompile(`[\s"(\x60]([a-z-]+):([a-zA-Z][\w./-]*\w)`)
	project, all, seen := os.DirFS("../.."), builtins(), 0
	err := fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		if ext := path.Ext(name); err != nil || ext != ".md" && ext != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(project, name)
		for _, match := range named.FindAllStringSubmatch(string(text), -1) {
			if provider := all[match[1]].catalog; provider != "" && match[2] != "NAME" {
				seen++
				if _, found := catalog.Find(provider, match[2]); !found {
					t.Errorf("%s names %s:%s", name, match[1], match[2])
				}
			}
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Errorf("%d names seen: %v", seen, err)
	}
}

func counted(usage string) http.HandlerFunc {
	return raw(200, data(delta(`"content":"a"`), finish("stop"), `{"usage":{`+usage+`}}`, "[DONE]"))
}

func TestCostAndWindowNeedNoConfig(t *testing.T) {
	const million = `"prompt_tokens":1000000,"completion_tokens":0`
	for _, c := range []struct {
		name, usage string
		cost        float64
		window      int
	}{
		{"deepseek:deepseek-flash", million + `,"prompt_cache_hit_tokens":500000`, 0.153, 1_000_000},
		{"deepseek:deepseek-flash", million + `,"cost":7`, 7, 1_000_000},
		{"gemini:gemini-2.5-flash", million + `,"total_tokens":2000000`, 2.8, 1_048_576},
		{"qwen:qwen3.8-max", million + `,"prompt_tokens_details":{"cache_write_tokens":1000000}`, 2.5, 1_000_000},
		{"glm-coding:glm-4.7", million, 0, 204_800},
		{"relay:deepseek-flash", million, 0, 1_000_000},
		{"relay:m", million, 0, defaultWindow},
	} {
		client := serve(t, counted(c.usage)).open(t, c.name)
		if cost := ask(t, client).Usage.Cost; math.Abs(cost-c.cost) > 1e-9 || client.Window() != c.window {
			t.Errorf("%+v: cost %v, window %d", c, cost, client.Window())
		}
	}
	told := serve(t, raw(200, `{"data":[{"id":"deepseek-flash","context_length":64000}]}`)).open(t, "deepseek:deepseek-flash")
	told.Discover(t.Context())
	byAddress, _ := Open("deepseek-flash", Options{Getenv: env("OPENAI_BASE_URL", "https://api.deepseek.com")})
	if told.Window() != 64000 || byAddress.known.Tiers[0].Input == 0 {
		t.Errorf("a window of %d, and by address %+v", told.Window(), byAddress.known)
	}
}

func TestAKeyIsFoundUnderItsOtherNames(t *testing.T) {
	for name, variable := range map[string]string{"glm:m": "ZHIPU_API_KEY", "glm-coding:m": "ZAI_API_KEY", "gemini:m": "GOOGLE_API_KEY"} {
		if c, err := Open(name, Options{Getenv: env(variable, "k")}); err != nil || c.KeyEnv() != variable {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPlansRefusalStopsAtOnceAndBlamesNoKey(t *testing.T) {
	coded := func(code string) http.HandlerFunc { return raw(429, `{"error":{"code":`+code+`,"message":"不行"}}`) }
	for want, reply := range map[string]http.HandlerFunc{
		"use glm-coding:m": coded(`"1113"`),
		"until it resets":  coded(`1308`),
		"quota is spent":   refuse(403, "You've reached your weekly (7-day) usage limit."),
		"does not pose":    refuse(403, "Kimi For Coding is currently only available for Coding Agents such as Kimi CLI"),
	} {
		s := serve(t, reply)
		words := fmt.Sprint(ask(t, s.open(t, "glm:m")).err, len(s.requests()))
		wantAll(t, words, want, ". 1")
		wantNone(t, words, "Check the key")
	}
}

func TestEffortIsSpelledAsTheProviderSpellsIt(t *testing.T) {
	for _, c := range []struct{ name, effort, want, levels string }{
		{"qwen:qwen3.8-max", "none", `"enable_thinking":false`, "[none low medium xhigh]"},
		{"kimi:kimi-k2.6", "high", `"thinking":{"type":"enabled"}`, "[none high]"},
		{"glm:glm-4.7", "none", `"thinking":{"type":"disabled"}`, "[none high]"},
		{"deepseek:deepseek-flash", "max", `"reasoning_effort":"max"`, "[none low high max]"},
		{"test:m", "xhigh", `"reasoning_effort":"xhigh"`, "[none low medium high xhigh max]"},
	} {
		s := serve(t, fine)
		client := s.open(t, c.name, effort(c.effort))
		ask(t, client)
		wantAll(t, s.last()+fmt.Sprint(client.Efforts()), c.want, c.levels)
	}
}

var longThought = raw(200, data(delta(`"reasoning_content":"hm"`), finish("length"), `{"usage":{"prompt_tokens":9,"completion_tokens":4096}}`, "[DONE]"))

func TestTheOutputLimitIsChangedOrExplained(t *testing.T) {
	for want, first := range map[string]http.HandlerFunc{
		`"max_tokens":32000`: longThought,
		`"max_tokens":8192`:  refuse(400, "Range of max_tokens should be [1, 8192]"),
		`"max_tokens":4096`:  refuse(400, "max_tokens: 25600 > 4096, which is the maximum allowed number of output tokens"),
		`"max_tokens":5000`:  refuse(402, "You requested up to 65536 tokens, but can only afford 5000."),
	} {
		s := serve(t, first, fine)
		c := s.open(t, "test:m")
		if o := ask(t, c); o.err != nil || c.Window() != defaultWindow {
			t.Errorf("%s: %v, and a window of %d", want, o.err, c.Window())
		}
		wantAll(t, s.last(), want)

		s = serve(t, first)
		o := ask(t, s.open(t, "test:m", func(_ *Options, p *Provider) { p.ExtraBody = object{"max_tokens": 99999} }))
		if _, overflows := errors.AsType[*agent.OverflowError](o.err); overflows || o.err == nil || len(s.requests()) != 1 {
			t.Errorf("%s, with the user's own limit: %v after %d requests", want, o.err, len(s.requests()))
		}
	}
	s := serve(t, longThought)
	wantAll(t, fmt.Sprint(ask(t, s.open(t, "test:m")).err, len(s.requests())), "--effort", "max_tokens", ". 2")
}

func TestNoAttemptFollowsOneThatSpentTheBudget(t *testing.T) {
	s := serve(t, longThought)
	ctx, cancel := context.WithCancel(t.Context())
	var last agent.Event
	_, err := s.open(t, "test:m").Generate(ctx, agent.Request{Emit: func(event agent.Event) {
		last = event
		if _, billed := event.(agent.UsageEvent); billed {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || len(s.requests()) != 1 || last.Type() != "usage" {
		t.Errorf("%v after %d requests and %v", err, len(s.requests()), last)
	}
}

func TestWhatProvidersNeedForTheirCachesAndChecks(t *testing.T) {
	odd := calling("functions.read:0")
	odd.Calls[0].Name = "functions.read"
	history := []agent.Message{user("Hi"), {Role: agent.RoleAssistant, Text: "Yes?"}, user("Go"), odd, result("functions.read:0")}
	for name, want := range map[string]string{
		"deepseek:m":        `"reasoning_content":" ","content":"Yes?"`,
		"kimi:kimi-k3":      `"id":"functions.read:0","type":"function","function":{"name":"functions_read"`,
		"test:m":            `"tool_call_id":"` + digest("functions.read:0")[:9],
		"openai:m":          `"prompt_cache_key":"` + digest("Be brief.Hi")[:32],
		"openrouter:qwen/m": `[{"cache_control":{"type":"ephemeral"},"text":"result of`,
	} {
		s := serve(t, fine)
		send(t, s.open(t, name), work(history...))
		wantAll(t, s.last(), want)
	}
}

func TestARefusedNameShowsWhatTheServerHas(t *testing.T) {
	for _, words := range []string{"The model `m` does not exist.", "Model Not Exist", "model 'm' not found", "模型不存在，请检查模型代码。"} {
		s := serve(t, refuse(400, words), raw(200, `{"data":[{"id":"b"},{"id":"a"}]}`))
		wantAll(t, fmt.Sprint(ask(t, s.open(t, "test:m")).err), words, "The server has: a, b")
	}
	_, err := serve(t, raw(200, `{"data":[{"id":"regional"}]}`)).open(t, "azure:").Models(t.Context())
	wantAll(t, fmt.Sprint(err), "deployment")
	names, _ := serve(t, http.NotFound).open(t, "kimi-coding:").Models(t.Context())
	wantAll(t, fmt.Sprint(names), "kimi-for-coding")
}

func TestAConnectionThatDiesAfterItsHeadersIsReplacedSilently(t *testing.T) {
	c := serve(t, fine, fine, then("", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), fine).open(t, "test:m")
	ask(t, c)
	ask(t, c) // this connection is kept
	if o := ask(t, c); o.Text != "Fine." || len(o.retries) > 0 {
		t.Errorf("got %+v", o)
	}
}

func TestAnUnknownCertificateAuthorityIsExplained(t *testing.T) {
	s := &server{Server: httptest.NewUnstartedServer(fine)}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	defer s.Close()
	wantAll(t, fmt.Sprint(ask(t, s.open(t, "test:m")).err), "SSL_CERT_FILE")
}
