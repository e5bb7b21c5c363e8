package files

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// slide moves each block of lines that is only added or only removed to where a reader expects it.
// Where a block ends as the text before it does, several places give the same file, and at most of
// them a new function starts with the closing brace of the one before.
func slide(before string, edits []udiff.Edit) []udiff.Edit {
	for i := range edits {
		from, to := 0, len(before)
		if i > 0 {
			from = edits[i-1].End
		}
		if i+1 < len(edits) {
			to = edits[i+1].Start
		}
		e := &edits[i]
		removed := before[e.Start:e.End]
		block := removed + e.New
		if removed != "" && e.New != "" || !strings.HasSuffix(block, "\n") {
			continue
		}
		above, below := before[from:e.Start], before[e.End:to]
		start := bestStart(above+block+below, len(above), len(block))
		if e.New != "" {
			e.New = (above + block + below)[start : start+len(block)]
		}
		e.Start, e.End = from+start, from+start+len(removed)
	}
	return edits
}

// bestStart returns where a block of lines in text may also start: the lowest place at which it ends
// with a blank line, or else the lowest of all.
func bestStart(text string, start, size int) int {
	lastLine := func(end int) string { return text[strings.LastIndexByte(text[:end-1], '\n')+1 : end] }
	for {
		line := text[start : start+strings.IndexByte(text[start:], '\n')+1]
		if !strings.HasPrefix(text[start+size:], line) {
			break
		}
		start += len(line)
	}
	for at := start; ; {
		line := lastLine(at + size)
		if strings.TrimSpace(line) == "" {
			return at
		}
		if at == 0 || lastLine(at) != line {
			return start
		}
		at -= len(line)
	}
}
