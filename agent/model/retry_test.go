package model

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/cairn/cairn/agent"
)

var half = data(delta(`"content":"Half"`))

// then sends text, flushes it, and goes on with next.
func then(text string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, text)
		w.(http.Flusher).Flush()
		next(w, r)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func impatient(o *Options, _ *Provider) { o.IdleTimeout = 400 * time.Millisecond }

func TestTransientFailuresAreRetried(t *testing.T) {
	for name, first := range map[string]http.HandlerFunc{
		"closed cleanly":       raw(200, half),
		"closed inside JSON":   raw(200, half+`data: {"choi`),
		"connection reset":     then(half, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"network_error":        raw(200, half+data(finish("network_error"), "[DONE]")),
		"aborted":              raw(200, half+data(finish("aborted"), "[DONE]")),
		"throttled as a quota": raw(429, `{"error":{"code":"insufficient_quota","message":"You exceeded your current quota: see error-code#token-limit"}}`),
		"only reasoning":       stream(`"reasoning_content":"hm"`),
		"empty body":           raw(200, ""),
		"error after a ping":   raw(200, ": ping\n\n"+half+data(`{"error":{"message":"Overloaded"}}`)),
		"error with a status":  raw(200, half+data(`{"error":{"message":"oh","code":502}}`)),
		"bad gateway":          raw(502, "<h1>Bad Gateway</h1>"),
		"throttled":            refuse(429, "slow down"),
		"silent at once":       hang,
		"silent midway":        then(half, hang),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := ask(t, serve(t, first, fine).open(t, "test:m", impatient))
			if o.Text != "Fine." || o.shown != "Fine." || len(o.retries) != 1 {
				t.Errorf("got %+v", o)
			}
		})
	}
}

func TestALivelyOrFinishedStreamIsNotRetried(t *testing.T) {
	pinging := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, half+data("[DONE]")) })
	for range 12 {
		next := pinging
		pinging = then(": ping\n\n", func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(50 * time.Millisecond)
			next(w, r)
		})
	}
	for _, reply := range []http.HandlerFunc{pinging, then(half+data("[DONE]"), hang), then(half+data(finish("stop")), hang)} {
		if o := ask(t, serve(t, reply).open(t, "test:m", impatient)); o.err != nil || o.retries != nil {
			t.Errorf("got %+v", o)
		}
	}
}

func TestErrorsKeepTheServersWords(t *testing.T) {
	for name, c := range map[string]struct {
		reply    http.HandlerFunc
		requests int
		want     []string
	}{
		"array":        {raw(401, `[{"error":{"message":"key `+testKey+` was revoked"}}]`), 1, []string{"key [key] was revoked", "KEY"}},
		"bare string":  {raw(403, `"go away"`), 1, []string{"go away"}},
		"plain text":   {raw(400, "no\x1b[2J\ngood"), 1, []string{"no [2J good"}},
		"HTML":         {raw(200, "<html><style>p{}</style><p>Sign in &amp; pay</p>"), 1, []string{"Sign in & pay", "base URL"}},
		"nested cause": {raw(400, `{"error":{"message":"Provider error","metadata":{"raw":"{\"error\":{\"message\":\"real cause\"}}"}}}`), 1, []string{"Provider error: real cause"}},
		"in a stream":  {raw(200, ": ping\n\n"+data(`{"error":"flagged"}`)), 1, []string{"flagged"}},
		"under a 200":  {raw(200, `{"base_resp":{"status_code":1008,"status_msg":"insufficient balance"}}`), 1, []string{"top it up"}},
		"no quota":     {raw(429, `{"error":{"message":"spent","code":"insufficient_quota"}}`), 1, []string{"spent", "top it up"}},
		"a key's cap":  {refuse(403, "Key limit exceeded (total limit)"), 1, []string{"top it up"}},
		"a budget":     {refuse(400, "Budget has been exceeded! Current cost: 10"), 1, []string{"top it up"}},
		"a deposit":    {refuse(403, "预扣费额度失败, 用户剩余额度: $0.01"), 1, []string{"top it up"}},
		"no balance":   {refuse(403, "Sorry, your account balance is insufficient"), 1, []string{"top it up"}},
		"a word list":  {refuse(500, "sensitive words detected"), 1, []string{"sensitive words"}},
		"a day's wait": {raw(429, "later", "Retry-After", "86400"), 1, []string{"24h"}},
		"no tools":     {refuse(500, "tools param requires --jinja flag"), 1, []string{"cannot call tools"}},
		"never answer": {stream(`"content":"<think>hm"`), 3, []string{"without an answer"}},
		"always down":  {refuse(503, "down"), 7, []string{"HTTP 503: down"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, c.reply)
			o := ask(t, s.open(t, "test:m"))
			wantAll(t, fmt.Sprint(o.err), c.want...)
			wantNone(t, fmt.Sprint(o), testKey)
			if len(s.requests()) != c.requests {
				t.Errorf("%d requests, want %d", len(s.requests()), c.requests)
			}
		})
	}
}

func TestRetryAfterIsHonouredUntilCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var wait float64
	_, err := serve(t, raw(429, "", "Retry-After", "200")).open(t, "test:m").Generate(ctx, agent.Request{Emit: func(e agent.Event) {
		wait = e.(agent.RetryEvent).Wait
		cancel()
	}})
	if wait != 200 || !errors.Is(err, context.Canceled) {
		t.Errorf("waited %v, then %v", wait, err)
	}
}

func TestOverflowTeachesTheWindow(t *testing.T) {
	for message, window := range map[string]int{
		"This model's maximum context length is 16000 tokens. However, you requested 20000 tokens": 16000,
		"prompt is too long: 210000 tokens > 200000 maximum":                                       200000,
		"request (9000 tokens) exceeds the available context size (8192 tokens)":                   8192,
		"The decoder prompt (length 8357) is longer than the maximum model length of 8192.":        8192,
		"The prompt (total length 25938) is too long to fit into the model (context length 4096).": 4096,
		"The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).":  1048576,
		"Range of input length should be [1, 30720]":                                               30720,
		"Your request exceeded model token limit: 262144":                                          262144,
		"Prompt contains 40000 tokens, too large for model with 32768 maximum context length":      32768,
		"Your input exceeds the context window of this model.":                                     0,
		"Prompt 超长": 0,
	} {
		c := serve(t, refuse(400, message)).open(t, "test:m")
		overflow, ok := errors.AsType[*agent.OverflowError](ask(t, c).err)
		if !ok || overflow.Window != window || window > 0 && c.Window() != window || window == 0 && c.Window() != defaultWindow {
			t.Errorf("%s: got %+v and a window of %d", message, overflow, c.Window())
		}
	}
}

func TestAnOverflowInMidReplyVoidsItsText(t *testing.T) {
	o := ask(t, serve(t, raw(200, half+data(finish("model_context_window_exceeded")))).open(t, "test:m"))
	if _, ok := errors.AsType[*agent.OverflowError](o.err); !ok || o.shown != "" {
		t.Errorf("got %+v", o)
	}
}

func TestARedirectToAnotherHostIsNotFollowed(t *testing.T) {
	other := serve(t, fine)
	o := ask(t, serve(t, raw(307, "", "Location", other.URL+"/v1/chat/completions")).open(t, "test:m"))
	wantAll(t, fmt.Sprint(o.err), "redirects to "+other.URL)
	if len(other.requests()) > 0 {
		t.Error("the request went to the other host")
	}
	s := serve(t, raw(308, "", "Location", "/v2/chat/completions"), fine)
	if o := ask(t, s.open(t, "test:m")); o.err != nil || s.last() != s.requests()[0] {
		t.Errorf("on the same host: %v", o.err)
	}
}

func TestAServerThatIsDownIsNamed(t *testing.T) {
	s := serve(t, fine)
	s.Close()
	wantAll(t, fmt.Sprint(ask(t, s.open(t, "test:m")).err), "running at "+s.URL)
}
