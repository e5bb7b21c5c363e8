// Package clip shortens text without cutting a character in half.
package clip

import (
	"strings"
	"unicode/utf8"
)

// Head returns at most n bytes from the start of s.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	n = max(n, 0)
	for floor := max(n-utf8.UTFMax+1, 0); n > floor && !utf8.RuneStart(s[n]); {
		n--
	}
	return s[:n]
}

// Tail returns at most n bytes from the end of s.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-max(n, 0):]
	for i := 1; i < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); i++ {
		s = s[1:]
	}
	return s
}

// Line returns about n bytes of the first line of s, marked if there was more.
func Line(s string, n int) string {
	s = strings.TrimSpace(s)
	line, _, _ := strings.Cut(Head(s, n), "\n")
	if len(line) < len(s) {
		return strings.TrimSpace(line) + "…"
	}
	return line
}

// Valid replaces whatever in s is not UTF-8.
func Valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Join puts note between the start of head and the end of tail, in at most n bytes.
// It cuts at line breaks where that loses little.
func Join(head, note, tail string, n int) string {
	const slack = 200
	room := n - len(note) - 2
	head, tail = Head(Valid(head), room*2/5), Tail(Valid(tail), room*3/5)
	if i := strings.LastIndexByte(head, '\n'); i > 0 && len(head)-i < slack {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < min(slack, len(tail)/2) {
		tail = tail[i+1:]
	}
	return Head(head+"\n"+note+"\n"+tail, n)
}
