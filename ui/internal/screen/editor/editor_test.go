package editor

import (
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

func press(e *Editor, keys ...any) {
	for _, key := range keys {
		if typed, isText := key.(string); isText {
			e.Press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(typed)})
		} else {
			e.Press(tea.KeyMsg{Type: key.(tea.KeyType)})
		}
	}
}

func TestEditing(t *testing.T) {
	for want, keys := range map[string][]any{
		"a":            {"a👩\u200d💻e\u0301", tea.KeyBackspace, tea.KeyBackspace},
		"endup":        {"end", "up"},
		"修x复":          {"修复", tea.KeyLeft, "x"},
		"one-":         {"one-two  ", tea.KeyCtrlW},
		"汉|字\nab":      {"汉字", tea.KeyCtrlJ, "ab", tea.KeyUp, "|"},
		"ab":           {"a", tea.KeyCtrlJ, "b", tea.KeyHome, tea.KeyBackspace},
		"\U0010F000ok": {"\U0010F000", "ok"},
	} {
		var e Editor
		if press(&e, keys...); e.Value() != want {
			t.Errorf("got %q, want %q", e.Value(), want)
		}
	}
}

func TestALongPasteIsOneChipThatKeepsEveryByte(t *testing.T) {
	var e Editor
	paste := strings.Repeat("\tline\n", 300)
	press(&e, "see ")
	e.Paste(paste)
	if lines, _, _ := e.View(40, 3); e.Value() != "see "+paste || !slices.Equal(lines, []string{"see [pasted 300 lines]"}) {
		t.Errorf("shown as %q", lines)
	}
	if press(&e, tea.KeyBackspace); e.Value() != "see " {
		t.Errorf("left %q", e.Value())
	}
}

func TestTheCaretCountsCells(t *testing.T) {
	var e Editor
	press(&e, "修复bug")
	if _, x, y := e.View(20, 3); x != 7 || y != 0 {
		t.Errorf("at %d,%d", x, y)
	}
	press(&e, "，然后测试一下")
	if lines, x, y := e.View(10, 2); !slices.Equal(lines, []string{"然后测试", "一下"}) || x != 4 || y != 1 {
		t.Errorf("at %d,%d in %q", x, y, lines)
	}
}
