package patch

import (
	"fmt"
	"strings"
	"testing"
)

func whole(body string) string { return "*** Begin Patch\n" + body + "\n*** End Patch" }

func TestParse(t *testing.T) {
	for body, want := range map[string]string{
		"*** Add File: 鹭.txt\r\n+a\r\n+":                                   `[{0 鹭.txt  a` + "\n\n" + ` []}]`,
		"*** Delete File: a\n*** Add File: a\n+new":                        "[{0 a  new\n []}]",
		"*** Update File: a\n*** Move to: b":                               "[{1 a b  []}]",
		"*** Update File: a\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n*** End of File": "[{1 a   [{x\ny\n x\nz\n {[] true}}]}]",
		"*** Update File: a\n@@ class A\n@@ def f\n-y":                     "[{1 a   [{y\n  {[class A def f] false}}]}]",
		"*** Update File: a\n x":                                           "changes nothing",
		"*** Update File: a\nx":                                            "starts with a space",
		"*** Add File: a\nx":                                               "starts with +",
		"*** Delete File: a\n-x":                                           "no lines follow",
		"*** Rename File: a":                                               "stands where",
	} {
		files, err := Parse(whole(body))
		if got := fmt.Sprint(files, err); !strings.Contains(got, want) {
			t.Errorf("%q gave %q", body, got)
		}
	}
	if _, err := Parse("*** Begin Patch\n*** Add File: a\n+cut"); err == nil {
		t.Error("a patch with no end was taken")
	}
}

func TestAHunkIsFoundOnlyWhereItCanOnlyBe(t *testing.T) {
	const text = "def f():\n  x\ndef g():\n  x\n"
	for _, c := range []struct {
		place     Place
		old, want string
	}{
		{Place{}, "  x\n", "more than once"},
		{Place{}, "x\n", "not found"},
		{Place{Under: []string{"def g"}}, "  x\n", "22 <nil>"},
		{Place{Under: []string{"def f():"}}, "", "9 <nil>"},
		{Place{Under: []string{"def h"}}, "  x\n", "no line"},
		{Place{AtEnd: true}, "  x\n", "22 <nil>"},
	} {
		if got := fmt.Sprint(c.place.Find(text, c.old, 0)); !strings.Contains(got, c.want) {
			t.Errorf("%q at %v gave %s", c.old, c.place, got)
		}
	}
}

func TestAPatchInACommandMustBeAllOfIt(t *testing.T) {
	text := whole("*** Add File: a\n+$HOME")
	for command, want := range map[string]string{
		"cd src && apply_patch <<EOF\n" + text + "\nEOF": fmt.Sprintln(text, "src", nil),
		"apply_patch '" + text + "'":                     fmt.Sprintln(text, "", nil),
		"grep apply_patch notes":                         fmt.Sprintln("", "", nil),
		"apply_patch <<EOF\n" + text + "\nEOF\nrm b":     "whole command",
		`apply_patch "$(cat p)"`:                         "whole command",
	} {
		if got := fmt.Sprintln(InCommand(command)); !strings.Contains(got, want) {
			t.Errorf("%q gave %q", command, got)
		}
	}
}
