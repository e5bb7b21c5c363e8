package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// How often each kind of failure is tried again.
const (
	doubtfulRetries  = 2
	transientRetries = 6
	throttledRetries = 9
)

const maxWords = 1000

type failureKind int

const (
	refused     failureKind = iota // the server said why
	dropped                        // the connection failed or went silent
	unreachable                    // nothing listens there
	unanswered                     // the reply was complete, but empty
	foreign                        // what answered is not a model's API
	fatal
)

// failure is why an attempt gave no reply.
type failure struct {
	kind failureKind
	// status is zero for an error that came inside a stream and named none.
	status int
	words  string
	wait   time.Duration
}

func (f *failure) Error() string {
	if f.status == 0 {
		return f.words
	}
	return fmt.Sprintf("HTTP %d: %s", f.status, cmp.Or(f.words, http.StatusText(f.status)))
}

func tooLarge() *failure {
	return &failure{kind: fatal, words: fmt.Sprintf("the reply is over the limit of %d MB or %d calls", maxReply>>20, maxCalls)}
}

// lazily keeps patterns that only errors need out of the program's start.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	htmlTags   = lazily(`(?is)<(script|style)\b.*?</(script|style)>|<[^>]*>`)
	namedWait  = lazily(`(?i)(?:try again|retry) in ((?:[\d.]+(?:ms|h|m|s))+)`)
	namedLimit = lazily(`(?i)(?:context (?:length|size|window)(?: is| of)?(?: only)?|tokens allowed|token limit|n_ctx|` +
		`maximum model length of|maximum prompt length is|should be \[1,|tokens >|for model with)[ :(=]*(\d[\d,]{2,})`)
)

// refusal reads an error in any of the shapes that servers give it.
func refusal(status int, header http.Header, body []byte) *failure {
	f := &failure{status: status}
	var value any
	if json.Unmarshal(body, &value) == nil {
		f.words = f.wordsOf(value)
	}
	if f.words == "" {
		f.words = strings.TrimSpace(string(body))
		if strings.HasPrefix(f.words, "<") {
			f.words = html.UnescapeString(htmlTags().ReplaceAllString(f.words, " "))
		}
	}
	after := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds > 0 {
		f.wait = time.Duration(min(seconds, 1e9) * float64(time.Second))
	} else if at, err := http.ParseTime(after); err == nil {
		f.wait = max(time.Until(at), 0)
	} else if match := namedWait().FindStringSubmatch(f.words); match != nil {
		f.wait, _ = time.ParseDuration(match[1])
	}
	return f
}

// wordsOf gathers the message in a decoded error, and takes its status if there was none.
func (f *failure) wordsOf(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		var inner map[string]any // a router quotes the error of the server behind it
		if json.Unmarshal([]byte(v), &inner) == nil {
			return cmp.Or(f.wordsOf(inner), v)
		}
		return v
	case []any:
		for _, item := range v {
			parts = append(parts, f.wordsOf(item))
		}
	case map[string]any:
		if code, err := strconv.Atoi(fmt.Sprint(v["code"])); err == nil && f.status == 0 && code >= 400 && code < 600 {
			f.status = code
		}
		for _, key := range []string{"error", "errors", "message", "msg", "status_msg", "detail", "metadata", "raw"} {
			parts = append(parts, f.wordsOf(v[key]))
		}
		if labels := labelsOf(v); labels != "" && strings.Join(parts, "") != "" {
			return joinWords(parts) + " (" + labels + ")"
		}
	}
	return joinWords(parts)
}

func joinWords(parts []string) string {
	return strings.Join(slices.Compact(slices.DeleteFunc(parts, func(s string) bool { return s == "" })), ": ")
}

// labelsOf returns the fields of an error that say its kind, and what in the request it is about.
func labelsOf(fields map[string]any) string {
	var labels []string
	for _, key := range []string{"type", "code", "param"} {
		if label, _ := fields[key].(string); label != "" && label != "error" {
			labels = append(labels, label)
		}
	}
	for _, key := range []string{"loc", "n_ctx"} {
		if value, set := fields[key]; set {
			labels = append(labels, key+" "+string(encode(value)))
		}
	}
	return strings.Join(slices.Compact(labels), ", ")
}

// excerpt makes a server's words one short line that is safe to print.
func excerpt(words string) string {
	words = strings.Join(strings.FieldsFunc(words, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(words) > maxWords {
		words = words[:maxWords] + "…"
	}
	return strings.ToValidUTF8(words, "")
}

// overflow reports whether the request exceeded the window, and the window if the server named it.
func (f *failure) overflow() (window int, overflows bool) {
	if f.kind != refused || f.status == http.StatusTooManyRequests || mentions(f.words, "rate limit", "rate_limit", "per minute") {
		return 0, false
	}
	if match := namedLimit().FindStringSubmatch(f.words); match != nil {
		window, _ = strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
	}
	return window, window > 0 || f.status == http.StatusRequestEntityTooLarge || mentions(f.words,
		"context length", "context_length", "context window", "context_window", "context size", "context_size", "too many tokens",
		"prompt is too long", "prompt too long", "input is too long", "exceeds max length", "超长", "上下文长度")
}

func (f *failure) badRequest() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// aboutRequest reports whether other content might be accepted. Local servers call a template's objection a 500.
func (f *failure) aboutRequest() bool {
	return f.kind == refused && !f.broke() &&
		(f.badRequest() || slices.Contains([]int{0, http.StatusNotFound, http.StatusInternalServerError}, f.status))
}

func (f *failure) broke() bool {
	return f.status == http.StatusPaymentRequired || mentions(f.words,
		"insufficient_quota", "exceeded_current_quota", "insufficient balance", "credit balance", "arrearage", "余额不足", "欠费")
}

func (f *failure) lacksTools() bool {
	return mentions(f.words, noToolSigns...)
}

// retries returns how often it is worth trying again.
func (f *failure) retries() int {
	switch {
	case f.kind == fatal || f.wait > maxWait || f.broke() || f.lacksTools():
		return 0
	case f.kind == unreachable || f.kind == unanswered:
		return doubtfulRetries
	case f.status == http.StatusTooManyRequests:
		return throttledRetries
	case f.kind == dropped || f.status == http.StatusRequestTimeout || f.status == http.StatusConflict ||
		f.status >= http.StatusInternalServerError && f.status != http.StatusNotImplemented:
		return transientRetries
	case f.status == 0 && mentions(f.words, "overload", "rate limit", "rate_limit", "too many", "timeout", "timed out", "try again",
		"unavailable", "server_error", "server error", "internal", "temporar", "upstream", "connect", "network", "busy", "capacity",
		"gateway", "繁忙", "稍后", "超时"):
		return transientRetries
	}
	return 0
}

// explain adds what to do next to the server's own words.
func (c *Client) explain(f *failure) error {
	var advice string
	switch {
	case f.broke():
		advice = "The account is out of credit or quota: top it up, or choose another model."
	case f.wait > maxWait:
		advice = fmt.Sprintf("The server asks for a wait of %v: come back then, or choose another model.", f.wait.Round(time.Second))
	case f.lacksTools():
		advice = "The server or the model cannot call tools. Start llama-server with --jinja, or vLLM with " +
			"--enable-auto-tool-choice and --tool-call-parser, or set tools = \"text\" for this provider."
	case f.status == http.StatusUnauthorized || f.status == http.StatusForbidden:
		advice = c.keyAdvice()
	case f.kind == unreachable:
		advice = fmt.Sprintf("Check that a server is running at %s.", c.BaseURL())
	case f.kind == foreign || f.status == http.StatusNotFound || f.status == http.StatusMethodNotAllowed:
		advice = fmt.Sprintf("Check the model's name and the base URL, %s.", c.BaseURL())
		if c.base.Path == "" {
			advice += " Most base URLs end in /v1."
		}
	case f.retries() > 0:
		advice = "Try again later, or choose another model."
	default:
		return f
	}
	return fmt.Errorf("%w\n%s", f, advice)
}

func (c *Client) keyAdvice() string {
	switch {
	case c.KeyEnv() == "":
		return "No key was sent: set api_key_env for this provider."
	case c.key == "":
		return fmt.Sprintf("No key was sent: set %s.", c.KeyEnv())
	}
	return fmt.Sprintf("Check the key in %s, and that it is meant for %s.", c.KeyEnv(), c.base.Host)
}
