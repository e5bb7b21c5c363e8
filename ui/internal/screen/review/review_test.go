package review

import (
	"context"
	"strings"
	"testing"

	"github.com/cairn/cairn/ui/internal/screen/screentest"
	"github.com/cairn/cairn/ui/internal/view/diff"
)

const patch = "--- a/a.go\n+++ b/a.go\n@@ -4 +4 @@\n-x := 1\n+x := 2\n--- a/b.go\n+++ b/b.go\n@@ -9 +9 @@\n-y := 1\n+y := 2\n"

func open(section Section) (*Dialog, *screentest.Host) {
	host := &screentest.Host{}
	section.Load = func(context.Context) (Changes, error) { return Changes{Patch: patch}, nil }
	d := New(host, "Review", []Section{section}, 0)
	host.Open(d)
	d.View(80, 20)
	return d, host
}

func TestCommentsStayOnTheirLinesAtAnyWidthAndAreNotLost(t *testing.T) {
	d, host := open(Section{})
	kept := ""
	d.Send, d.Keep = func(string, []Comment) { t.Error("they were sent") }, func(comments string, _ []Comment) { kept = comments }
	host.Press(nil, "c", "why remove it?", "enter")
	d.View(80, 20)
	host.Press(nil, "n", "n", "j", "c", "太大了", "enter")
	screentest.Shows(t, d.View(80, 20).Lines, "a.go +1 -1 b.go +1 -1", "4 - x := 1 ┃ why remove it? 4 + x := 2", "send 2 comments")
	screentest.Shows(t, d.View(160, 20).Lines, "│9 + y := 2 ▌ ┃ 太大了")
	d.Dismiss()
	if !strings.HasSuffix(kept, "a.go:4 (removed line)\n> x := 1\nwhy remove it?\n\nb.go:9\n> y := 2\n太大了") {
		t.Errorf("kept %q", kept)
	}
}

func TestTakingBackNeedsItsKeyTwiceInARow(t *testing.T) {
	var taken []string
	_, host := open(Section{TakeBack: func(path string, _ *diff.Hunk, _ func(Undo)) { taken = append(taken, path) }})
	host.Press(nil, "x", "j", "x", "n", "x", "x")
	if len(taken) != 1 || taken[0] != "b.go" {
		t.Errorf("took back %v", taken)
	}
}
