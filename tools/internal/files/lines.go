package files

import (
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Lines is a text seen with plain line feeds, as a model sees it, that can be changed without
// disturbing its real line endings.
type Lines struct {
	// Plain is the text with each CRLF as LF.
	Plain string
	text  string
	crlf  []int // the offsets in Plain of the line feeds that were CRLF
}

// Plain turns each CRLF into LF.
func Plain(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Literal returns a view in which carriage returns are text like any other.
func Literal(text string) Lines { return Lines{Plain: text, text: text} }

// NewLines returns the view of text.
func NewLines(text string) Lines {
	l := Lines{Plain: Plain(text), text: text}
	for at := 0; ; {
		i := strings.Index(text[at:], "\r\n")
		if i < 0 {
			return l
		}
		l.crlf = append(l.crlf, at+i-len(l.crlf))
		at += i + 2
	}
}

// Replace returns the text with from, which is at each of the offsets in Plain, turned into to.
// Lines that stay keep their endings, and new ones end as the line where they go does.
func (l Lines) Replace(offsets []int, from, to string) string {
	edits := []udiff.Edit{{End: len(from), New: to}}
	if len(l.crlf) > 0 {
		edits = lineEdits(from, to)
	}
	var out strings.Builder
	out.Grow(len(l.text) + len(to))
	copied, lineEnd, lastEnd := 0, -1, strings.LastIndexByte(l.Plain, '\n')
	for _, offset := range offsets {
		for _, edit := range edits {
			start := offset + edit.Start
			if lineEnd < min(start, lastEnd) {
				lineEnd = min(start, lastEnd)
				lineEnd += strings.IndexByte(l.Plain[lineEnd:], '\n')
			}
			if lineEnd >= 0 && l.text[l.real(lineEnd)] == '\r' {
				edit.New = strings.ReplaceAll(edit.New, "\n", "\r\n")
			}
			out.WriteString(l.text[copied:l.real(start)])
			out.WriteString(edit.New)
			copied = l.real(offset + edit.End)
		}
	}
	out.WriteString(l.text[copied:])
	return out.String()
}

// real turns an offset in Plain into one in the text.
func (l Lines) real(offset int) int { return offset + sort.SearchInts(l.crlf, offset) }
