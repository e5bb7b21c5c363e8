package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// spendable passes requests on to the rig's model, except while refusals are left.
func (r *rig) spendable(refusals *atomic.Int32, retryAfter string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		if incoming.Method == http.MethodPost && refusals.Add(-1) >= 0 {
			w.Header().Set("Retry-After", retryAfter)
			http.Error(w, `{"error":{"message":"usage limit reached"}}`, http.StatusTooManyRequests)
			return
		}
		r.ServeHTTP(w, incoming)
	}))
	r.t.Cleanup(server.Close)
	return fmt.Sprintf("[providers.plan]\nbase_url = %q\n", server.URL+"/v1")
}

func TestASpentQuotaGoesOnWithTheFallbackAndRunsNothingTwice(t *testing.T) {
	r := newRig(t)
	var refusals atomic.Int32
	r.config(`fallback = ["deepseek:keyless", "openai:gpt-6-spare"]` + "\n" + r.spendable(&refusals, ""))
	r.respond(func(sent request) reply {
		if len(sent.texts("tool")) > 0 {
			return say("Done.")
		}
		refusals.Store(100)
		return bash("echo x >> log")
	})
	holds(t, r.auto(0, "--model", "plan:main").stderr, "DEEPSEEK_API_KEY", "goes on with openai:gpt-6-spare", "usage limit")
	r.wantFile("log", "x\n")
	if first, last := fmt.Sprint(r.sent()[0]), fmt.Sprint(r.last()); strings.Contains(first, "apply_patch") || !strings.Contains(last, "apply_patch") || strings.Contains(last, "web_search") {
		t.Errorf("the tools were those of %s, and then of %s", first, last)
	}
	r.config(`fallback = ["spare"]`)
	holds(t, r.auto(2).stderr, "PROVIDER:NAME")
}

func TestTheScreenOffersToWaitForAQuota(t *testing.T) {
	r := newRig(t)
	var refusals atomic.Int32
	refusals.Store(1)
	r.config(r.spendable(&refusals, "0.2"))
	r.script(say("Back again."))
	s := r.open("--model", "plan:main", "Hello.").see("The quota of plan:main is spent", "1 Yes")
	time.Sleep(time.Second) // a question takes no key that was typed before it could be read
	s.press("1").see("Back again.").quit()
}

func TestARelayIsTakenFromClaudeCodesSettings(t *testing.T) {
	r := newRig(t)
	var heard atomic.Value
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		if body, _ := io.ReadAll(incoming.Body); incoming.Method == http.MethodPost {
			heard.Store(fmt.Sprint(incoming.URL.Path, incoming.Header, string(body)))
		}
		fmt.Fprint(w, `{"type":"message","content":[{"type":"text","text":"Relayed."}],"stop_reason":"end_turn"}`)
	}))
	defer relay.Close()
	r.put("~/.claude/settings.json", `{"env": {"ANTHROPIC_BASE_URL": "`+relay.URL+`/api", "ANTHROPIC_AUTH_TOKEN": "relay-token",
		"ANTHROPIC_MODEL": "glm-5.4[1m]", "ANTHROPIC_CUSTOM_HEADERS": "X-Team: birds", "API_TIMEOUT_MS": 3000}}`)
	r.put(".claude/settings.json", `{"env": {"ANTHROPIC_BASE_URL": "`+relay.URL+`/untrusted"}}`)
	for _, settings := range []string{"", "claude_settings = true"} {
		r.config(settings)
		cmd := r.command("-p", "Hello.")
		cmd.Env = append(cmd.Env, "CAIRN_MODEL=")
		holds(t, r.finish(0, cmd).stdout, "Relayed.")
		holds(t, heard.Swap(""), "/api/v1/messages", "Bearer relay-token", "birds", `"model":"glm-5.4"`)
	}
	r.config("claude_settings = false")
	holds(t, r.cairn(2, "--model", "anthropic:m", "-p", "Hello.").stderr, "no key")
}

func TestARelayIsSetUpOnScreen(t *testing.T) {
	r := newRig(t)
	var key atomic.Value
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		key.Store(incoming.URL.Path + " " + incoming.Header.Get("Authorization"))
		r.ServeHTTP(w, incoming)
	}))
	defer relay.Close()
	answer := func(request) reply { return call("echo", "word", "cairn") }
	r.respond(answer)
	r.respondAside(answer)
	s := r.open().send("/model").see("Your own address").send("Your own address").see("The address, such as").send(relay.URL).see("Its key").send("relay-key")
	s.see("Which API").send("").see("Models at 127.0.0.1-").send("heron").see("Using 127.0.0.1-").quit()
	r.script(say("Still here."))
	cmd := r.command("-p", "Hello.")
	cmd.Env = append(cmd.Env, "CAIRN_MODEL=")
	holds(t, r.finish(0, cmd).stdout, "Still here.")
	holds(t, key.Load(), "Bearer relay-key")
}

func TestAPatchIsHookedAndRewound(t *testing.T) {
	r := newRig(t)
	r.put("a", "one\n")
	r.put("b", "old\n")
	r.config("[[hooks]]\nevent = \"PostToolUse\"\nmatch = \"edit\"\ncommand = \"echo formatted >> a\"")
	r.script(bash("apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a\n-one\n+two\n*** Delete File: b\n*** End Patch\nEOF"), say("Done."))
	r.auto(0)
	r.wantFile("a", "two\nformatted\n")
	holds(t, r.cairn(0, "diff").stdout, "+two", "-old")
	r.cairn(0, "rewind", "p1")
	r.wantFile("a", "one\n")
	r.wantFile("b", "old\n")
}

func TestAnEditorIsOfferedASignInAndToldWhyAReplyStopped(t *testing.T) {
	r := newRig(t)
	reasons := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		if incoming.Method == http.MethodPost {
			fmt.Fprintf(w, `{"choices":[{"message":{"content":"Half"},"finish_reason":%q}]}`, <-reasons)
		}
	}))
	defer server.Close()
	r.config(fmt.Sprintf("[providers.own]\nbase_url = %q", server.URL))
	e := r.editor(object{}, "--model", "own:m")
	holds(t, e.result("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"auth": object{"terminal": true}}}), "terminal", "--setup")
	e.result("authenticate", object{"methodId": "setup"})
	id := e.newSession()
	for finish, want := range map[string]string{"length": "max_tokens", "content_filter": "refusal"} {
		reasons <- finish
		holds(t, e.prompt(id, "Go."), want)
	}
}

func TestAllProxyStandsInForTheOthers(t *testing.T) {
	r := newRig(t)
	proxy := httptest.NewServer(r)
	defer proxy.Close()
	r.config("[providers.far]\nbase_url = \"http://model.invalid/v1\"")
	r.script(say("By the proxy."))
	cmd := r.command("--model", "far:m", "-p", "Hello.")
	cmd.Env = append(cmd.Env, "all_proxy="+proxy.URL)
	holds(t, r.finish(0, cmd).stdout, "By the proxy.")
}
