package files

import "testing"

func TestMergeText(t *testing.T) {
	const conflict = "(conflict)"
	for name, c := range map[string][4]string{
		"lines apart":            {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		"neighbours":             {"a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"},
		"the same change":        {"a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n", "A\nb\nC\n"},
		"an addition beside one": {"a\n", "A\n", "a\nb\n", "A\nb\n"},
		"one line":               {"a\n", "b\n", "c\n", conflict},
		"a removed line":         {"a\nb\n", "b\n", "A\nb\n", conflict},
		"additions at one place": {"a\n", "a\nb\n", "a\nc\n", conflict},
		"a lost line break":      {"a\n", "a", "a\nb\n", conflict},
		"binary":                 {"\x00\na\nb\n", "\x00\nA\nb\n", "\x00\na\nB\n", conflict},
	} {
		for _, sides := range [][2]string{{c[1], c[2]}, {c[2], c[1]}} {
			got, ok := MergeText(c[0], sides[0], sides[1])
			if !ok {
				got = conflict
			}
			if got != c[3] {
				t.Errorf("%s: got %q, want %q", name, got, c[3])
			}
		}
	}
}
