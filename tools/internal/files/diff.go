package files

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// lineEdits returns the edits of whole lines that turn before into after. The library gives up its
// search after about a hundred changed lines and replaces all that lies between, so it gets the
// texts in pieces, cut at lines that are sure to match.
func lineEdits(before, after string) (edits []udiff.Edit) {
	// Most edits are small, and those that are need no index of a file's lines.
	const searched = 50
	edits = udiff.Lines(before, after)
	changed := 0
	for _, edit := range edits {
		changed += strings.Count(before[edit.Start:edit.End], "\n") + strings.Count(edit.New, "\n")
	}
	if changed <= searched {
		return edits
	}
	edits = nil
	var from match
	for _, to := range append(anchors(before, after), match{len(before), len(after)}) {
		if old, now := before[from.before:to.before], after[from.after:to.after]; old != now {
			for _, edit := range udiff.Lines(old, now) {
				edits = append(edits, udiff.Edit{Start: from.before + edit.Start, End: from.before + edit.End, New: edit.New})
			}
		}
		from = to
	}
	return edits
}

// match is where one line starts in each text.
type match struct{ before, after int }

// anchors pairs the nth copy of a line with its nth copy in the other text, if both have it equally
// often, and returns the longest series of those pairs that is in order on both sides.
func anchors(before, after string) []match {
	starts, counts := map[string][]int{}, map[string]int{}
	at := 0
	for line := range strings.Lines(after) {
		starts[line] = append(starts[line], at)
		at += len(line)
	}
	for line := range strings.Lines(before) {
		counts[line]++
	}
	type link struct {
		match
		previous *link
	}
	var ends []*link // of the best series of each length
	at = 0
	for line := range strings.Lines(before) {
		if left := starts[line]; len(left) == counts[line] {
			next := &link{match: match{at, left[0]}}
			starts[line], counts[line] = left[1:], len(left)-1
			n, _ := slices.BinarySearchFunc(ends, next.after, func(l *link, after int) int { return l.after - after })
			if n > 0 {
				next.previous = ends[n-1]
			}
			if n == len(ends) {
				ends = append(ends, nil)
			}
			ends[n] = next
		}
		at += len(line)
	}
	series := make([]match, len(ends))
	for i := len(ends) - 1; i >= 0; i-- {
		series[i] = ends[i].match
		if i > 0 {
			ends[i-1] = ends[i].previous
		}
	}
	return series
}
