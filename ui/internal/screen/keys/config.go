package keys

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/view/words"
)

// aliases are the keys that reach the screen under another name.
var aliases = map[string]string{"shift+enter": "alt+enter", "ctrl+enter": "ctrl+j", "space": " ", "ctrl+i": "tab", "ctrl+m": "enter", "ctrl+[": "esc"}

func asReceived(name string) string {
	if other, isAlias := aliases[name]; isAlias {
		return other
	}
	return name
}

// Use gives actions the user's keys, by id, and all others their defaults.
func Use(chosen map[string][]string) error {
	var all []*Action
	for _, group := range Groups {
		all = append(all, group.Actions...)
	}
	for _, a := range all {
		a.bind(a.defaults)
	}
	if len(chosen) == 0 {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(chosen)) {
		i := slices.IndexFunc(all, func(a *Action) bool { return a.ID == id })
		if i < 0 {
			return errors.New(words.Say("[keys] has no action %q. /keys names them all", id))
		}
		if err := check(all[i], chosen[id]); err != nil {
			return err
		}
		all[i].bind(chosen[id])
	}
	return findClash(all)
}

func check(a *Action, names []string) error {
	if len(names) == 0 && (a == Quit || a == Back || a == Send) {
		return errors.New(words.Say("[keys] %s needs a key", a.ID))
	}
	for _, name := range names {
		received := asReceived(name)
		if !isKey(received) {
			return errors.New(words.Say("[keys] %s: %q is not a key. Keys are written as x, enter, ctrl+o, alt+up or f5", a.ID, name))
		}
		if utf8.RuneCountInString(received) == 1 && a.places&(inInput|inPicker) != 0 {
			return errors.New(words.Say("[keys] %s: %q could no longer be typed. Add ctrl+ or alt+", a.ID, name))
		}
	}
	return nil
}

func isKey(name string) bool {
	name = strings.TrimPrefix(name, "alt+")
	for kind := tea.KeyF20; kind <= tea.KeyBackspace; kind++ {
		if kind != tea.KeyRunes && name != "" && kind.String() == name {
			return true
		}
	}
	return utf8.RuneCountInString(name) == 1
}

func findClash(all []*Action) error {
	for i, a := range all {
		for _, b := range all[:i] {
			shared := slices.IndexFunc(a.binding.Keys(), func(name string) bool { return slices.Contains(b.binding.Keys(), name) })
			if a.places&b.places != 0 && shared >= 0 {
				return errors.New(words.Say("[keys] %s and %s both have %s. Give one of them another key, or none: []", b.ID, a.ID, a.names[shared]))
			}
		}
	}
	return nil
}
