package clip

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNoLimitCutsACharacter(t *testing.T) {
	text := strings.Repeat("a白鹭🐦\n", 20)
	for n := -1; n <= len(text)+1; n++ {
		head, tail, joined := Head(text, n), Tail(text, n), Join(text, "[…]", text, n)
		for _, got := range []string{head, tail, joined} {
			if !utf8.ValidString(got) || len(got) > max(n, 0) {
				t.Fatalf("%d bytes gave %q", n, got)
			}
		}
		if least := min(n, len(text)) - utf8.UTFMax; !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || len(head) <= least || len(tail) <= least {
			t.Fatalf("%d bytes gave %q and %q", n, head, tail)
		}
	}
}

func TestLastKeepsTheEndOfAStreamThatSplitsCharacters(t *testing.T) {
	last := NewLast(7)
	for _, b := range []byte("一行白鹭") {
		_, _ = last.Write([]byte{b})
	}
	if got := last.String(); got != "白鹭" {
		t.Errorf("got %q", got)
	}
}
