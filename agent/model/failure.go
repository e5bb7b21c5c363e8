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
	outOfOutput                    // the reply reached the output limit before any answer
	untrusted                      // the server's certificate could not be verified
	foreign                        // what answered is not a model's API
	fatal
)

// failure is why an attempt gave no reply.
type failure struct {
	kind failureKind
	// status is zero for an error that came inside a stream and named none.
	status int
	words  string
	// code is the server's own number or name for the error.
	code string
	wait time.Duration
	// deadConnection is set if a kept connection failed before the server had said anything.
	deadConnection bool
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
		if code := v["code"]; code != nil {
			f.code = fmt.Sprint(code)
		}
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
	if f.kind != refused || f.status == http.StatusTooManyRequests || mentions(f.words, "rate limit", "rate_limit", "per minute") || f.allowedOutput() > 0 {
		return 0, false
	}
	if match := namedLimit().FindStringSubmatch(f.words); match != nil {
		window, _ = strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
	}
	return window, window > 0 || f.status == http.StatusRequestEntityTooLarge || mentions(f.words,
		"context length", "context_length", "context window", "context_window", "context size", "context_size", "too many tokens",
		"context limit", "prompt is too long", "prompt too long", "input is too long", "exceeds max length", "超长", "上下文长度")
}

func (f *failure) badRequest() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// aboutRequest reports whether other content might be accepted. Local servers call a template's objection a 500.
func (f *failure) aboutRequest() bool {
	return f.kind == refused && !f.outOfCredit() && !f.quotaSpent() &&
		(f.badRequest() || slices.Contains([]int{0, http.StatusNotFound, http.StatusInternalServerError}, f.status))
}

// throttled recognises a limit by the minute, which DashScope reports in the words that OpenAI uses for an empty account.
func (f *failure) throttled() bool {
	return mentions(f.words, "#token-limit", "#rate-limit", "this minute", "per minute", "throttling.")
}

// outOfCredit includes GLM's code 1113, which a coding plan's key also gets at the address that bills by the token.
func (f *failure) outOfCredit() bool {
	return f.status == http.StatusPaymentRequired || f.code == "1113" || !f.throttled() && mentions(f.words,
		"insufficient_quota", "exceeded_current_quota", "insufficient balance", "credit balance", "arrearage", "余额不足", "欠费")
}

// quotaSpent recognises a subscription that has used up its hours, week or month. The codes are GLM's.
func (f *failure) quotaSpent() bool {
	return slices.Contains([]string{"1308", "1309", "1310"}, f.code) || mentions(f.words, "usage limit", "usage quota", "使用上限",
		"hour allocated quota", "week allocated quota", "month allocated quota", "accountquotaexceeded") ||
		f.status == http.StatusForbidden && mentions(f.words, "quota")
}

func (f *failure) clientRefused() bool {
	return mentions(f.words, "only available for coding agents", "access_terminated_error")
}

var unknownModel = lazily(`(?i)model_?not_?found|(unknown|invalid|unsupported|no such) model\b|supported (api )?model names|模型不存在|` +
	`\bmodel:? (\S+ )?(does not exist|not exist|(is |was )?not found|has been (retired|deprecated|decommissioned))|^model: \S+ \(not_found_error|not a valid model`)

func (f *failure) unknownModel() bool {
	return f.aboutRequest() && f.status != http.StatusInternalServerError && unknownModel().MatchString(f.words)
}

func (f *failure) lacksTools() bool {
	return mentions(f.words, noToolSigns...)
}

// retries returns how often it is worth trying again.
func (f *failure) retries() int {
	switch {
	case f.kind == fatal || f.wait > maxWait || f.outOfCredit() || f.quotaSpent() || f.lacksTools():
		return 0
	case f.kind == unreachable || f.kind == unanswered:
		return doubtfulRetries
	case f.status == http.StatusTooManyRequests || f.status == 0 && f.throttled():
		return throttledRetries
	case f.kind == dropped || f.status == http.StatusRequestTimeout || f.status == http.StatusConflict ||
		f.status >= http.StatusInternalServerError && f.status != http.StatusNotImplemented:
		return transientRetries
	case f.status == 0 && mentions(f.words, "overload", "rate limit", "rate_limit", "too many", "timeout", "timed out", "try again",
		"unavailable", "server_error", "server error", "internal", "temporar", "upstream", "connect", "network", "busy", "capacity",
		"gateway", "api_error", "繁忙", "稍后", "超时"):
		return transientRetries
	}
	return 0
}
