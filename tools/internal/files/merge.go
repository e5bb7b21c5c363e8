package files

import (
	"cmp"
	"slices"
	"strings"
)

// Hunk is one run of whole lines that an edit replaces.
type Hunk struct {
	// Start is the offset of Old in the text before the edit.
	Start    int
	Old, New string
}

func (h Hunk) end() int { return h.Start + len(h.Old) }

// Hunks returns what turns before into after, in order.
func Hunks(before, after string) (hunks []Hunk) {
	for _, edit := range lineEdits(before, after) {
		if last := len(hunks) - 1; last >= 0 && hunks[last].end() == edit.Start {
			hunks[last].Old += before[edit.Start:edit.End]
			hunks[last].New += edit.New
		} else {
			hunks = append(hunks, Hunk{edit.Start, before[edit.Start:edit.End], edit.New})
		}
	}
	return hunks
}

// Patch applies hunks, which are in order and do not overlap.
func Patch(before string, hunks []Hunk) string {
	var after strings.Builder
	done := 0
	for _, h := range hunks {
		after.WriteString(before[done:h.Start])
		after.WriteString(h.New)
		done = h.end()
	}
	after.WriteString(before[done:])
	return after.String()
}

// MergeText joins two edits of base. It fails if they change one line differently, or add
// different lines at one place. Unlike git, it lets them change lines that are next to each other.
func MergeText(base, ours, theirs string) (merged string, ok bool) {
	if strings.ContainsRune(base, 0) || strings.ContainsRune(ours, 0) || strings.ContainsRune(theirs, 0) {
		return "", false
	}
	hunks := slices.Concat(Hunks(base, ours), Hunks(base, theirs))
	slices.SortStableFunc(hunks, func(a, b Hunk) int { return cmp.Or(a.Start-b.Start, a.end()-b.end()) })
	hunks = slices.Compact(hunks)
	for i := 1; i < len(hunks); i++ {
		if collide(hunks[i-1], hunks[i]) {
			return "", false
		}
	}
	return Patch(base, hunks), true
}

func collide(first, second Hunk) bool {
	overlap := second.Start < first.end()
	addAtOnePlace := first.Start == second.end()
	runTogether := first.New != "" && !strings.HasSuffix(first.New, "\n")
	return overlap || addAtOnePlace || runTogether
}
