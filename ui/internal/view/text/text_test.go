package text

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestHiddenCharactersAreSpelledOut(t *testing.T) {
	for in, want := range map[string]string{
		"rm -rf x\rls":         "rm -rf x␍ls",
		"\x1b]52;c;eA==\a":     "␛]52;c;eA==␇",
		"a\u202eb\u2066\u200b": "a<U+202E>b<U+2066><U+200B>",
		"\u009b2J\x7f\xff":     "<U+009B>2J<U+007F>\uFFFD",
		"宽\t👩\u200d💻\nnext":    "宽    👩\u200d💻\nnext",
	} {
		if got := Clean(in); got != want {
			t.Errorf("%q gave %q", in, got)
		}
	}
	if got := Output("\x1b[31mred\x1b[0m\r\n\x1b]0;title\aok"); got != "red\nok" {
		t.Errorf("got %q", got)
	}
}

func TestLongGapsAreNamed(t *testing.T) {
	in := "ls" + strings.Repeat("\n ", 300) + "rm a;" + strings.Repeat("\u2800", 500) + "rm b\n\n  done"
	if got, want := Squeeze(in), "ls\n⟨299 blank lines⟩\nrm a; ⟨500 blanks⟩ rm b\n\n  done"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestWrap(t *testing.T) {
	for in, want := range map[string][]string{
		"one two three":   {"one two ", "three"},
		"12345678 next":   {"12345678", "next"},
		"修复这个，然后测试":       {"修复这", "个，然后", "测试"},
		"unbreakableword": {"unbreaka", "bleword"},
		"a\n\n  b":        {"a", "", "  b"},
	} {
		if got := Plain.Wrap(8, in); !slices.Equal(got, want) {
			t.Errorf("%q gave %q", in, got)
		}
	}
}

func FuzzRowsAreSafeFitAndLoseNothing(f *testing.F) {
	f.Add("宽字符🙂 and e\u0301\r\n\x1b[2J a 汉", uint8(1))
	f.Add(" 汉汉\u200d👩\u200d💻\n", uint8(0))
	f.Fuzz(func(t *testing.T, in string, extra uint8) {
		clean, width, joined := Clean(in), 4+int(extra), ""
		for _, row := range Rows(clean, width) {
			line := clean[row.Start:row.End]
			if strings.ContainsFunc(line, unicode.IsControl) || Width(line) > width && len(Rows(line, 0)) > 1 {
				t.Fatalf("row %q at width %d", line, width)
			}
			joined += line
		}
		if joined != strings.ReplaceAll(clean, "\n", "") {
			t.Fatalf("%q became %q", clean, joined)
		}
	})
}
