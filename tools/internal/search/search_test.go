package search

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzNeedlesHideNoMatch(f *testing.F) {
	f.Add("(?i)straße|K+", "STRAßE\nK\n")
	f.Add(`^a(bc){2,}\b.$`, "abcbc!\r\nabc")
	f.Add(`汉|\x{fffd}|`, "\xff\n\n汉")
	f.Fuzz(func(t *testing.T, expression, text string) {
		pattern, err := Compile(expression)
		if err != nil {
			return
		}
		want, plain := 0, regexp.MustCompile(expression)
		for line := range strings.Lines(text) {
			if plain.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
				want++
			}
		}
		var file File
		(&scanner{Pattern: pattern}).match(&file, []byte(text), 1, 5)
		if file.Count != want {
			t.Errorf("%d lines match, not %d", file.Count, want)
		}
	})
}
