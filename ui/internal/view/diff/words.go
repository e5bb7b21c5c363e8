package diff

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/cairn/cairn/ui/internal/view/text"
)

// stretch is a part of a line, in bytes.
type stretch struct{ start, end int }

// changedWords returns the parts of line that other lacks. Lines with little in common have none,
// since marking nearly all of a line says nothing.
func changedWords(line, other string) (changed []stretch) {
	ours, theirs := splitWords(line), splitWords(other)
	offsets := make([]int, len(ours)+1)
	for i, word := range ours {
		offsets[i+1] = offsets[i] + len(word)
	}
	common := len(strings.TrimSpace(line))
	for _, edit := range lcs.DiffLines(ours, theirs) {
		if edit.End > edit.Start {
			changed = append(changed, stretch{offsets[edit.Start], offsets[edit.End]})
			common -= offsets[edit.End] - offsets[edit.Start]
		}
	}
	if 3*common < max(len(strings.TrimSpace(line)), len(strings.TrimSpace(other))) {
		return nil
	}
	return changed
}

// splitWords cuts s into names and single other characters. Chinese has no spaces, so each of its characters is a word.
func splitWords(s string) (all []string) {
	start, inName := 0, false
	for at, r := range s {
		isName := (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)) && !unicode.Is(unicode.Han, r)
		joined := isName && inName || unicode.Is(unicode.M, r)
		if at > start && !joined {
			all = append(all, s[start:at])
			start = at
		}
		inName = isName
	}
	return append(all, s[start:])
}

// mark adds style to the stretches of spans.
func mark(spans []text.Span, stretches []stretch, style text.Style) (marked []text.Span) {
	at := 0
	for _, span := range spans {
		for rest := span.Text; rest != ""; {
			for len(stretches) > 0 && stretches[0].end <= at {
				stretches = stretches[1:]
			}
			size, look := len(rest), span.Style
			switch {
			case len(stretches) == 0:
			case stretches[0].start > at:
				size = min(size, stretches[0].start-at)
			default:
				size, look = min(size, stretches[0].end-at), look+style
			}
			marked = append(marked, text.Span{Text: rest[:size], Style: look})
			rest, at = rest[size:], at+size
		}
	}
	return marked
}
