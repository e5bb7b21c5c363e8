package files

import "strings"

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
