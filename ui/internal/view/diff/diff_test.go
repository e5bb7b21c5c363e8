package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/ui/internal/view/text"
)

const twoFiles = `diff --git a/说 明.py b/说 明.py
--- a/说 明.py	
+++ b/说 明.py	
@@ -8,3 +8,3 @@ def f():
 kept
--- looks like a header
+++ looks like one too
 kept
@@ -20 +20,2 @@
 last
+more
\ No newline at end of file
diff --git a/logo.png b/logo.png
new file mode 100644
Binary files /dev/null and b/logo.png differ
`

func draw(patch string, width int) (lines []string) {
	for _, row := range Rows(Parse(patch), width, true) {
		lines = append(lines, row.Draw(width)...)
	}
	return lines
}

func TestADiffHasNumbersAndNoHeaders(t *testing.T) {
	want := `── 说 明.py +2 -1 ──────────────
 8   kept
 9 - -- looks like a header
 9 + ++ looks like one too
10   kept
 ⋮
20   last
21 + more
     no line end
── logo.png +0 -0 new binary ───`
	if got := strings.Join(draw(twoFiles, 32), "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
	if before, after := Parse(twoFiles)[0].Hunks[1].Texts(); before != "last\n" || after != "last\nmore" {
		t.Errorf("got %q and %q", before, after)
	}
}

func TestWithRoomTheOldAndTheNewStandSideBySide(t *testing.T) {
	if row := strings.Join(strings.Fields(draw(twoFiles, 160)[2]), " "); row != "9 - -- looks like a header │ 9 + ++ looks like one too" {
		t.Errorf("got %q", row)
	}
}

func TestChangedWordsAreMarked(t *testing.T) {
	for _, c := range [][3]string{
		{"total = price * count + tax", "total = cost * count + fee", "[price tax]"},
		{"返回缓存的结果", "返回最新的结果", "[缓存]"},
		{"nothing alike here", "x := f(y)", "[]"},
	} {
		var got []string
		for _, s := range changedWords(c[0], c[1]) {
			got = append(got, c[0][s.start:s.end])
		}
		if fmt.Sprint(got) != c[2] {
			t.Errorf("%q: got %v", c[0], got)
		}
	}
}

func TestEveryChangedLineIsThereAndEveryRowFits(t *testing.T) {
	line := rapid.SampledFrom([]string{"a\n", "宽字符🙂\n", "-- x\n", "++ y\n", "@@ z\n", "\x1b[2J\r\n", "\n", "end", strings.Repeat("长", 900) + "\n"})
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.SliceOf(line).Draw(t, "before"), rapid.SliceOf(line).Draw(t, "after")
		patch := udiff.Unified("a/f", "b/f", strings.Join(before, ""), strings.Join(after, ""))
		grown := 0
		for _, file := range Parse(patch) {
			grown += file.Added - file.Removed
		}
		count := func(lines []string) int {
			return len(slices.Collect(strings.Lines(strings.Join(lines, ""))))
		}
		if grown != count(after)-count(before) {
			t.Fatalf("it grew by %d:\n%s", grown, patch)
		}
		width := rapid.IntRange(8, 200).Draw(t, "width")
		for _, row := range draw(patch, width) {
			if text.Width(row) > width || strings.Contains(row, "\x1b") {
				t.Fatalf("the row %q", row)
			}
		}
	})
}

func TestAnExcerptShowsWhereALongLineDiffers(t *testing.T) {
	start := "        self.assertEqual(receipt([Item('tea', 3.5)]), "
	lines, left := Excerpt(Parse("@@ -1,1 +1,3 @@\n-"+start+"'3.50')\n+"+start+"'3.5')\n+        done()\n+more\n"), 24, 3)
	if got := strings.Join(lines, "\n"); got != "1 - …a', 3.5)]), '3.50')\n1 + …a', 3.5)]), '3.5')\n2 + done()" || left != 1 {
		t.Errorf("left %d of\n%s", left, got)
	}
}
