// Package text turns untrusted text into safe, styled lines of a given width.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/charmbracelet/x/ansi"
)

const tab = "    "

// Clean spells out every character that could drive a terminal or hide its neighbours.
// Line feeds stay, and tabs become spaces.
func Clean(s string) string { return spell(strings.ReplaceAll(s, "\t", tab)) }

// Stream is Clean for text that goes to a pipe or scrolls by: tabs stay, and CRLF is a line feed.
func Stream(s string) string { return spell(strings.ReplaceAll(s, "\r\n", "\n")) }

// Prose is Clean for text to read, where CRLF is just a line feed.
func Prose(s string) string { return Clean(strings.ReplaceAll(s, "\r\n", "\n")) }

// Output is Prose for what a program printed, whose colours are dropped instead of spelled out.
func Output(s string) string { return Prose(ansi.Strip(strings.ToValidUTF8(s, "\uFFFD"))) }

// Line is Clean for text that must stay on one line.
func Line(s string) string { return strings.Join(strings.Fields(Prose(s)), " ") }

// JSON escapes the hidden characters that encoded JSON may still hold. Its value stays the same.
func JSON(encoded string) string {
	return replaceHidden(encoded, func(r rune) (escaped string) {
		for _, unit := range utf16.Encode([]rune{r}) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})
}

func spell(s string) string {
	return replaceHidden(s, func(r rune) string {
		if r < ' ' {
			return string('␀' + r)
		}
		return fmt.Sprintf("<U+%04X>", r)
	})
}

func replaceHidden(s string, show func(rune) string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if hidden(r) {
			b.WriteString(show(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// hidden spares the two joiners, which emoji and Persian need and which move nothing.
func hidden(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return r != '\u200c' && r != '\u200d' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Squeeze names long runs of blank lines and spaces, so that none can push text out of sight.
func Squeeze(clean string) string {
	const longestGap = 64
	var b strings.Builder
	for clean != "" {
		word := strings.IndexFunc(clean, blank)
		if word < 0 {
			word = len(clean)
		}
		rest := strings.TrimLeftFunc(clean[word:], blank)
		gap := clean[word : len(clean)-len(rest)]
		if n := strings.Count(gap, "\n"); n > 2 {
			gap = fmt.Sprintf("\n⟨%d blank lines⟩\n", n-1)
		} else if len(gap) > longestGap {
			gap = fmt.Sprintf("%s ⟨%d blanks⟩ ", strings.Repeat("\n", n), len([]rune(gap))-n)
		}
		b.WriteString(clean[:word] + gap)
		clean = rest
	}
	return b.String()
}

// blank includes the letters and symbols that draw nothing.
func blank(r rune) bool {
	return unicode.IsSpace(r) || r == '\u2800' || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}
