package theme

import (
	"image/color"
	"strings"
	"testing"

	"github.com/muesli/termenv"
)

func TestTheUsersLooksWinOverTheDefaultsAndTheTints(t *testing.T) {
	if err := Use(termenv.ANSI256, map[string]string{"accent": "bold bright-red on 17", "added_line": ""}); err != nil {
		t.Fatal(err)
	}
	if Accent != "\x1b[1;91;48;5;17m" || Success != "\x1b[32m" || RemovedLine != "" {
		t.Errorf("got %q, %q and %q", Accent, Success, RemovedLine)
	}
	SetBackground(color.White)
	if AddedLine != "" || RemovedLine != "\x1b[48;5;224m" {
		t.Errorf("on white, got %q and %q", AddedLine, RemovedLine)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for role, look := range map[string]string{"acent": "red", "accent": "rouge", "muted": "256", "link": "#12"} {
		if err := Use(termenv.ANSI, map[string]string{role: look}); err == nil || !strings.Contains(err.Error(), role) {
			t.Errorf("%s = %q: got %v", role, look, err)
		}
	}
}
