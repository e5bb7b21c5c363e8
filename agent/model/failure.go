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

	"github.com/cairn/cairn/agent"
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
	withheld                       // a content filter kept the reply back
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

// Is lets callers tell a content filter from other failures.
func (f *failure) Is(target error) bool {
	return target == agent.ErrFiltered && (f.kind == withheld || f.filtered())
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
