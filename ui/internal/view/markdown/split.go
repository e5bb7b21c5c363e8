package markdown

import (
	"strings"
	"unicode/utf8"
)

// maxPart bounds what is rendered again for each delta, so that a reply of any shape streams in linear time.
const maxPart = 4 << 10

// codePart is the size past which code is cut, since highlighting is slow. A cut makes the lexer forget
// where it was, so a block's first cut waits for a top-level declaration, or for maxPart.
const codePart = 512

// Part is a piece of a document that can be rendered alone.
type Part struct {
	Source string
	// Fence is the opening line of the code block that the part starts inside, if it does.
	Fence string
	// Joined parts follow the one before with no gap.
	Joined bool
}

// Cut splits off the first part that more text cannot change. If there is none, ok is false.
func (p *Part) Cut() (head, tail Part, ok bool) {
	cut := func(at int, fence string, joined bool) (Part, Part, bool) {
		return Part{p.Source[:at], p.Fence, p.Joined}, Part{p.Source[at:], fence, joined}, true
	}
	fence, at, seenText, afterBlank := p.Fence, 0, p.Fence != "", false
	for line := range strings.Lines(p.Source) {
		blank := strings.TrimSpace(line) == ""
		switch {
		case afterBlank && seenText && !blank && !strings.ContainsAny(line[:1], " \t") && fence == "":
			return cut(at, "", false)
		case afterBlank && at > codePart && !blank && !strings.ContainsAny(line[:1], " \t`~"), at+len(line) > maxPart && at > 0:
			return cut(at, fence, fence != "" || !afterBlank)
		case p.Fence != "" && fence != "" && at > codePart && isCode(line) && !endsInQuote(p.Source[:at]):
			return cut(at, fence, true)
		case len(line) > maxPart:
			return cut(breakIn(line), fence, true)
		}
		fence = fenceAfter(fence, line)
		at, seenText, afterBlank = at+len(line), seenText || !blank, blank
	}
	return *p, Part{}, false
}

// isCode reports whether a line, or the start of one, is neither blank nor a fence.
func isCode(line string) bool { return strings.TrimLeft(line, " \t\r\n`~") != "" }

// endsInQuote guesses whether code ends inside a string or a comment of several lines.
func endsInQuote(code string) bool {
	for _, quote := range []string{`"""`, "'''", "`"} {
		if strings.Count(code, quote)%2 == 1 {
			return true
		}
	}
	return strings.LastIndex(code, "/*") > strings.LastIndex(code, "*/") ||
		strings.LastIndex(code, "<!--") > strings.LastIndex(code, "-->")
}

func breakIn(line string) int {
	if space := strings.LastIndexByte(line[:maxPart], ' '); space > maxPart/2 {
		return space + 1
	}
	at := maxPart
	for at > maxPart-utf8.UTFMax && !utf8.RuneStart(line[at]) {
		at--
	}
	return at
}

// fenceAfter returns the code fence that is open after line, given the one that was open before.
func fenceAfter(open, line string) string {
	line = strings.TrimSpace(line)
	marks := fenceMarks(line)
	switch {
	case marks == "":
		return open
	case open == "" && !strings.Contains(line[len(marks):], "`"):
		return line
	case open != "" && marks == line && strings.HasPrefix(marks, fenceMarks(open)):
		return ""
	}
	return open
}

func fenceMarks(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	return line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
}
