package markdown

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

// stream renders source as it would be after arriving in deltas of size bytes.
func stream(source string, size, width int) (lines []string, longest int) {
	add := func(p Part) {
		if len(lines) > 0 && !p.Joined {
			lines = append(lines, "")
		}
		lines, longest = append(lines, p.Render(width)...), max(longest, len(p.Source))
	}
	var open Part
	for delta := range slices.Chunk([]byte(source), size) {
		open.Source += string(delta)
		for head, tail, ok := open.Cut(); ok; head, tail, ok = open.Cut() {
			add(head)
			open = tail
		}
	}
	add(open)
	return lines, longest
}

const sample = "## 步骤\n\nThe **parser** reads `a_b` &amp; [docs](http://x), List<T> &#27;[2J.\n\n" +
	"```go\nfunc a() {\n\n\treturn\n}\n```\n\n1. one\n\n   more\n2. 第二点很长很长很长很长很长\n\n> quoted\n\n| 名字 | n |\n|--|--|\n| 鹭 | 12 |\n"

func TestRenderingIsTheSameHoweverItStreams(t *testing.T) {
	want := `步骤

The parser reads a_b & 
docs (http://x), List<T>
␛[2J.

│ func a() {
│ 
│     return
│ }

1. one
   
   more
2. 第二点很长很长很长很
   长很长

▎ quoted

名字  n
────────
鹭    12`
	for _, size := range []int{1, 4, len(sample)} {
		if got, _ := stream(sample, size, 24); strings.Join(got, "\n") != want {
			t.Errorf("in deltas of %d:\n%s", size, strings.Join(got, "\n"))
		}
	}
}

func TestEmphasisNeedsNoSpacesInChinese(t *testing.T) {
	if got, _ := stream("**注意：**这里用**“引号”**，和**`x`**。2 * 三 * 4", 3, 80); got[0] != "注意：这里用“引号”，和x。2 * 三 * 4" {
		t.Errorf("got %q", got)
	}
}

func TestHugeBlocksComeInSmallPartsAndLoseNothing(t *testing.T) {
	for _, source := range []string{"```go\n" + strings.Repeat("鹭 := 1\n\n", 5000) + "```", strings.Repeat("鹭", 5000), strings.Repeat("- 鹭\n", 5000)} {
		lines, longest := stream(source, 999, 80)
		if got := strings.Count(strings.Join(lines, ""), "鹭"); got != 5000 || longest > maxPart {
			t.Errorf("%.12q: %d of 5000 drawn, in parts of up to %d bytes", source, got, longest)
		}
	}
}

func TestCuttingCodeLeavesItsLinesAlone(t *testing.T) {
	for _, code := range []string{"func a() {\n\n\treturn\n}\n\n", "\tb()\n", "\tb()\n\n\n"} {
		source := "```go\n" + strings.Repeat(code, 1000) + "```\n\nafter"
		whole := Part{Source: source}
		if got, _ := stream(source, 50, 40); !slices.Equal(got, whole.Render(40)) {
			t.Errorf("%q gave %q", code, got)
		}
	}
}

func TestALongBlockIsCutSoonButOutsideItsQuotes(t *testing.T) {
	lines := strings.Repeat("\tsome words\n", 100)
	for _, c := range []struct{ opening, closing string }{{`"""`, `"""`}, {"'''", "'''"}, {"`", "`"}, {"/*", "*/"}, {"<!--", "-->"}} {
		quoted := "a " + c.opening + "\n" + lines + "\tend" + c.closing + "\n"
		part := Part{Source: quoted + lines, Fence: "```go"}
		if head, _, _ := part.Cut(); head.Source != quoted {
			t.Errorf("%s: cut after %d bytes, want %d", c.opening, len(head.Source), len(quoted))
		}
	}
}

func FuzzRenderingIsSafe(f *testing.F) {
	f.Add(sample, 20)
	f.Add("> > - [a](\x1b]0;x\a) &#x9b;\n\n|a|b|\n|-|-|\n|c|", 0)
	f.Fuzz(func(t *testing.T, source string, width int) {
		lines, _ := stream(source, 7, width%200)
		if all := strings.Join(lines, ""); strings.ContainsFunc(all, unicode.IsControl) {
			t.Errorf("%q", all)
		}
	})
}
