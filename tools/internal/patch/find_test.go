package patch

import (
	"strings"
	"testing"
)

// applied returns text after the hunks, or the error.
func applied(text, hunks string) string {
	files, err := Parse("*** Begin Patch\n*** Update File: f\n" + hunks + "\n*** End Patch")
	if err != nil {
		return err.Error()
	}
	from := 0
	for _, hunk := range files[0].Hunks {
		at, err := hunk.Find(text, hunk.Old, from)
		if err != nil {
			return err.Error()
		}
		text, from = text[:at]+hunk.New+text[at+len(hunk.Old):], at+len(hunk.New)
	}
	return text
}

func TestAHunkLandsUnderItsOwnHeadingOrIsRefused(t *testing.T) {
	const functions = "def a():\n 1\n\ndef b():\n 2\n 1\n 3\n 1\n\ndef c():\n 1\n"
	const classes = "class A:\n def r():\n  1\nclass B:\n def r():\n  1\n  2\n  3\n"
	for _, c := range []struct{ text, hunks, want string }{
		{functions, "@@ def b():\n- 2\n+ 9\n@@ def a():\n- 1\n+ 8", "def a():\n 8\n\ndef b():\n 9\n 1\n"},
		{functions, "@@ def b():\n- 2\n+ 9\n@@ def a():\n+ 0", "def a():\n 0\n 1\n"},
		{functions, "@@ def b():\n- 3\n+ 9\n@@ def b():\n- 1\n+ 8", " 2\n 1\n 9\n 8\n"},
		{functions, "@@ -1,0 +1,1 @@\n+import os", "line numbers do not place"},
		{functions, "@@\n+end", "def c():\n 1\nend\n"},
		{classes, "@@ def r():\n-  1\n+  9", "more than one line"},
		{"def r():\n 0\n 1\ndef r():\n 1\n", "@@ def r():\n- 0\n+ 9\n@@ def r():\n- 1\n+ 8", "more than one line"},
		{classes, "@@ def r():\n+  0", "more than one line"},
		{classes, "@@ def r():\n-  2\n+  9\n@@ def r():\n-  3\n+  8", "  1\n  9\n  8\n"},
		{classes, "@@ class A:\n@@ def r():\n-  1\n+  9", "class A:\n def r():\n  9\n"},
		{classes, "@@ class B:\n@@ def r():\n-  1\n+  9\n@@ class B:\n@@ def r():\n-  3\n+  8", "  9\n  2\n  8\n"},
		{classes, "@@ class B:\n-  3\n+  9\n@@ class A:\n@@ def r():\n-  1\n+  8", "class A:\n def r():\n  8\n"},
	} {
		if got := applied(c.text, c.hunks); !strings.Contains(got, c.want) {
			t.Errorf("%q gave %q", c.hunks, got)
		}
	}
}

func FuzzAPatchNeverPanics(f *testing.F) {
	f.Add("def a():\n 1\ndef b():\n 1\n", "@@ def b\n- 1\n+ 2\n@@ def a\n+ 3\n*** End of File")
	f.Fuzz(func(_ *testing.T, text, hunks string) { applied(text+"\n", hunks) })
}
