package keys

import (
	"os"
	"regexp"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

func use(t *testing.T, chosen map[string][]string) error {
	t.Cleanup(func() { _ = Use(nil) })
	return Use(chosen)
}

func TestTheDefaultsAreKeysAndDoNotClash(t *testing.T) {
	defaults := map[string][]string{}
	for _, group := range Groups {
		for _, a := range group.Actions {
			defaults[a.ID] = a.defaults
		}
	}
	if err := use(t, defaults); err != nil {
		t.Error(err)
	}
	source, _ := os.ReadFile("actions.go")
	if defined := regexp.MustCompile(`define\("`).FindAll(source, -1); len(defined) != len(defaults) {
		t.Errorf("%d actions are defined, and the help has %d", len(defined), len(defaults))
	}
}

func TestAChangedKeyWorksAndIsShown(t *testing.T) {
	if err := use(t, map[string][]string{"newline": {"ctrl+o"}, "zoom": {}}); err != nil {
		t.Fatal(err)
	}
	if !Newline.Matches(tea.KeyMsg{Type: tea.KeyCtrlO}) || Newline.Matches(tea.KeyMsg{Type: tea.KeyCtrlJ}) {
		t.Errorf("newline has %v", Newline.Keys())
	}
	if row := new(Hints).View(80, Zoom.As("zoom", nil), Newline.As("new line", nil), Send.As("send", nil)); row != "ctrl+o new line · enter send" {
		t.Errorf("got %q", row)
	}
}

func TestBadKeysAreExplained(t *testing.T) {
	for want, chosen := range map[string]map[string][]string{
		"newline and editor both have ctrl+g":  {"newline": {"ctrl+g"}},
		"next_pane and add_step both have tab": {"add_step": {"tab"}},
		"send and newline both have":           {"send": {"alt+enter"}},
		`no action "newlin"`:                   {"newlin": {"ctrl+o"}},
		`"Ctrl-O" is not a key`:                {"newline": {"Ctrl-O"}},
		`"" is not a key`:                      {"newline": {""}},
		"could no longer be typed":             {"review": {"r"}},
		"quit needs a key":                     {"quit": {}},
	} {
		if err := use(t, chosen); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", chosen, err, want)
		}
	}
}

func TestTextThatArrivesAtOnceIsNoKeyUnlessItMoves(t *testing.T) {
	count := 0
	for _, typed := range []string{"end", "dd", "jk", "jjj"} {
		Run(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(typed)}, Down.Does(func() { count++ }), Last.Does(t.Fail), DeleteStep.Does(t.Fail))
	}
	if count != 3 {
		t.Errorf("moved %d times", count)
	}
}
