// Package keys names every action on the screen, and binds keys to them. Panes and the help both
// go by these actions, so a key that the user changes is changed everywhere.
package keys

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/cairn/cairn/ui/internal/view/words"
)

// Action is something that a key can do.
type Action struct {
	// ID is its name in the config.
	ID       string
	places   place
	help     string
	defaults []string
	names    []string
	binding  key.Binding
}

// define takes keys that are separated by spaces.
func define(id string, places place, keys, help string) *Action {
	a := &Action{ID: id, places: places, help: help, defaults: strings.Fields(keys)}
	a.bind(a.defaults)
	return a
}

// Fixed returns an action that always has this key, such as the number of a choice.
func Fixed(name string) *Action { return define("", 0, name, "") }

func (a *Action) bind(names []string) {
	var received []string
	for _, name := range names {
		received = append(received, asReceived(name))
	}
	a.names = names
	a.binding = key.NewBinding(key.WithKeys(received...))
}

var arrows = map[string]string{"left": "←", "right": "→", "up": "↑", "down": "↓"}

// Key returns the action's first key, to name in a sentence. With no key it is the action's id.
func (a *Action) Key() string {
	if len(a.names) == 0 {
		return "[keys] " + a.ID
	}
	return cmp.Or(arrows[a.names[0]], a.names[0])
}

// Keys returns all its keys.
func (a *Action) Keys() []string { return slices.Clone(a.names) }

// Help says what it does.
func (a *Action) Help() string { return words.Say(a.help) }

// Matches reports whether msg is one of its keys. Text that arrived at once, as from an IME, never is.
func (a *Action) Matches(msg tea.KeyMsg) bool {
	return len(msg.Runes) <= 1 && key.Matches(msg, a.binding)
}

// Binding is what an action does in one pane or dialog.
type Binding struct {
	Action *Action
	// Label is shown beside the key. A binding with none works, but is not shown.
	Label string
	Do    func()
}

// Does binds the action, with no label.
func (a *Action) Does(do func()) Binding { return Binding{Action: a, Do: do} }

// As binds the action, with a label. do is nil for a hint about a key that is handled elsewhere.
func (a *Action) As(label string, do func()) Binding { return Binding{a, label, do} }

// Run does the binding for msg, and reports whether there was one.
func Run(msg tea.KeyMsg, bindings ...Binding) bool {
	times := 1
	if isHeldDown(msg) {
		times = len(msg.Runes)
		msg.Runes = msg.Runes[:1]
	}
	for _, b := range bindings {
		if b.Do != nil && b.Action.Matches(msg) {
			for range times {
				b.Do()
			}
			return true
		}
	}
	return false
}

// isHeldDown reports whether msg is the repeats of a key that moves, which can arrive in one piece.
func isHeldDown(msg tea.KeyMsg) bool {
	if len(msg.Runes) < 2 || strings.Trim(string(msg.Runes), string(msg.Runes[0])) != "" {
		return false
	}
	msg.Runes = msg.Runes[:1]
	return Down.Matches(msg) || Up.Matches(msg)
}

// IsText reports whether msg would type something.
func IsText(msg tea.KeyMsg) bool { return msg.Type == tea.KeyRunes && !msg.Alt }
