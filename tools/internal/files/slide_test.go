package files

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestANewFunctionIsShownFromItsFirstLine(t *testing.T) {
	function := func(name string) string { return "#[test]\nfn " + name + "() {\n\trun()\n}\n" }
	a, b, c := function("a"), function("b"), function("c")
	for _, test := range []struct{ before, after, want string }{
		{a, a + "\n" + b, "\n" + b},
		{a + "\n" + c, a + "\n" + b + "\n" + c, b + "\n"},
		{c, b + "\n" + c, b + "\n"},
	} {
		added := slide(test.before, lineEdits(test.before, test.after))
		if len(added) != 1 || added[0].New != test.want {
			t.Errorf("adding %q gave %v", test.want, added)
		}
		removed := slide(test.after, lineEdits(test.after, test.before))
		if len(removed) != 1 || test.after[removed[0].Start:removed[0].End] != test.want {
			t.Errorf("removing %q gave %v", test.want, removed)
		}
	}
}

func TestSlidingKeepsTheResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var b strings.Builder
		for range random.IntN(12) {
			b.WriteString([]string{"\n", "}\n", "a}\n", "汉\r\n", "}"}[random.IntN(5)])
		}
		return b.String()
	}
	for range 3000 {
		before, after := text(), text()
		if got, err := udiff.Apply(before, slide(before, lineEdits(before, after))); err != nil || got != after {
			t.Fatalf("%q to %q gave %q, %v", before, after, got, err)
		}
	}
}
