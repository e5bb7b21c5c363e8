package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/clip"
)

// nearest shows the lines of text that are most like want, and says how they differ if it can.
func nearest(text, want string) string {
	const maxShown, maxWidth = 30, 300
	if strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
		return bareReturns
	}
	lines, wanted := strings.Split(text, "\n"), strings.Split(strings.Trim(want, "\n"), "\n")
	start := align(lines, wanted)
	if start < 0 {
		return "Nothing in the file is like it. Read the file again."
	}
	found := lines[start:min(start+len(wanted), len(lines))]
	var out strings.Builder
	switch have := strings.Join(found, "\n"); {
	case lookalike(have, want, "The file", "oldString") != "":
		out.WriteString(lookalike(have, want, "The file", "oldString"))
	case strings.Contains(have, "\t") && !strings.Contains(want, "\t"):
		out.WriteString("The file has tabs here, and oldString does not. ")
	case !strings.Contains(have, "\t") && strings.Contains(want, "\t"):
		out.WriteString("oldString has tabs, and the file has spaces here. ")
	case squeeze(have) == squeeze(want):
		out.WriteString("Only whitespace differs. ")
	}
	out.WriteString("The nearest lines are:")
	// A long block is shown from just before its first difference.
	skip := 0
	for len(found)-skip > maxShown && found[skip] == wanted[skip] && found[skip+1] == wanted[skip+1] {
		skip++
	}
	for i, line := range found[skip:min(skip+maxShown, len(found))] {
		fmt.Fprintf(&out, "\n%d|%s", start+skip+i+1, clip.Head(line, maxWidth))
	}
	return out.String()
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// align returns the line at which wanted fits best, or -1. Lines that are equal but for whitespace
// vote for a place. If there are none, the longest wanted line looks for its likeness.
func align(lines, wanted []string) int {
	const maxRepeats = 4
	places := map[string][]int{}
	for i, line := range wanted {
		if key := squeeze(line); len(key) > 2 && len(places[key]) < maxRepeats {
			places[key] = append(places[key], i)
		}
	}
	votes := make([]int, len(lines))
	for i, line := range lines {
		key := squeeze(line)
		for _, place := range places[key] {
			votes[max(i-place, 0)] += len(key)
		}
	}
	if most := slices.Max(votes); most > 0 {
		return slices.Index(votes, most)
	}
	longest := slices.MaxFunc(wanted, func(a, b string) int { return len(a) - len(b) })
	if i := mostAlike(lines, strings.TrimSpace(longest)); i >= 0 {
		return max(i-slices.Index(wanted, longest), 0)
	}
	return -1
}

// mostAlike returns the line that shares the most pairs of bytes with want, or -1 if none is close.
func mostAlike(lines []string, want string) int {
	pairs := make([]bool, 1<<16)
	for i := 1; i < len(want); i++ {
		pairs[int(want[i-1])<<8|int(want[i])] = true
	}
	best, bestScore := -1, 0.15
	for number, line := range lines {
		line = strings.TrimSpace(line)
		shared := 0
		for i := 1; i < len(line); i++ {
			if pairs[int(line[i-1])<<8|int(line[i])] {
				shared++
			}
		}
		if score := float64(min(shared, len(want))) / float64(len(line)+len(want)+1); score > bestScore {
			best, bestScore = number, score
		}
	}
	return best
}
