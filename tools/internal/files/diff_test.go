package files

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestALargeEditShowsOnlyTheLinesThatChange(t *testing.T) {
	var before, after strings.Builder
	for i := range 500 {
		fmt.Fprintf(&before, "func f%d() {\n\tone()\n\told()\n}\n\n", i)
		fmt.Fprintf(&after, "func f%d() {\n\tone()\n\tnow()\n}\n\n", i)
	}
	c := Change{Exists: true, Old: before.String(), New: after.String()}
	_, hunks, _ := strings.Cut(c.Diff("a"), "\n@@")
	tooltest.Equal(t, [2]int{strings.Count(hunks, "\n-"), strings.Count(hunks, "\n+")}, [2]int{500, 500})

	mixed := strings.ReplaceAll(c.Old, "}\n", "}\r\n")
	if NewLines(mixed).Replace([]int{0}, c.Old, c.New) != strings.ReplaceAll(mixed, "old", "now") {
		t.Error("a line that stayed lost its ending")
	}
}

func TestLineEditsGiveTheNewText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(kinds int) (s string) {
		for range random.IntN(200) {
			s += fmt.Sprintln(random.IntN(kinds))
		}
		return s + []string{"", "1"}[random.IntN(2)]
	}
	for kinds := 1; kinds < 300; kinds++ {
		before, after := text(kinds), text(kinds)
		got, err := udiff.Apply(before, lineEdits(before, after))
		tooltest.Must(t, err)
		tooltest.Equal(t, got, after)
	}
}
