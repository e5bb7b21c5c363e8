package consult

import "testing"

func TestADiffsLinesGetTheirNumbersAfterTheChange(t *testing.T) {
	got := numbered("diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -7,2 +9,2 @@ x+1\n a\n-b\n+c\ndiff --git a/g b/g\n+++ b/g\n@@ -0,0 +1 @@\n+d\n")
	if want := "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -7,2 +9,2 @@ x+1\n9| a\n-b\n10|+c\ndiff --git a/g b/g\n+++ b/g\n@@ -0,0 +1 @@\n1|+d\n"; got != want {
		t.Errorf("got %q", got)
	}
}
