package keys

import (
	"strings"

	"github.com/charmbracelet/bubbles/help"
	"github.com/charmbracelet/bubbles/key"

	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// Hints is a row of keys with their labels. It keeps the row, which seldom changes between frames.
type Hints struct {
	of, row string
	width   int
}

// View shows the labelled bindings that have a key, from the first, as far as width allows.
func (h *Hints) View(width int, bindings ...Binding) string {
	var shown []key.Binding
	var of strings.Builder
	const separator = 3
	room := width + separator
	for _, b := range bindings {
		if b.Label == "" || len(b.Action.names) == 0 {
			continue
		}
		room -= text.Width(b.Action.Key()+" "+b.Label) + separator
		if room < 0 {
			break
		}
		shown = append(shown, key.NewBinding(key.WithKeys(b.Action.Key()), key.WithHelp(b.Action.Key(), b.Label)))
		of.WriteString(b.Action.Key() + b.Label)
	}
	if h.of != of.String() || h.width != width {
		muted := theme.Gloss(theme.Muted)
		row := help.Model{ShortSeparator: " · ", Styles: help.Styles{ShortKey: theme.Gloss(theme.Accent), ShortDesc: muted, ShortSeparator: muted}}
		h.of, h.width, h.row = of.String(), width, row.ShortHelpView(shown)
	}
	return h.row
}
