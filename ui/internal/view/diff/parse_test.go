package diff

import (
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func FuzzAHunkGivesBackTheLinesItWasMadeOf(f *testing.F) {
	f.Add("a\n-- b\n@@ c", "a\r\n++ b\n\\ No newline\n")
	f.Add("diff --git a/x b/x\n@@ -1 +1 @@\n\\ No newline at end of file\n", "@@ -1,2 +1 @@\n-\n\\ No newline\n\\ No newline\n\\ No newline\n")
	f.Fuzz(func(t *testing.T, old, now string) {
		for _, file := range append(Parse(old), Parse(now)...) { // any text may be taken for a diff
			for _, hunk := range file.Hunks {
				hunk.Texts()
			}
		}
		for _, file := range Parse(udiff.Unified("a/f", "b/f", old, now)) {
			for _, hunk := range file.Hunks {
				if before, after := hunk.Texts(); !strings.Contains(old, before) || !strings.Contains(now, after) {
					t.Errorf("got %q and %q", before, after)
				}
			}
		}
	})
}
