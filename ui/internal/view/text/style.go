package text

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// Style is the escape sequence that starts a look. Styles combine with +.
type Style string

// The palette is the terminal's own, so it suits light and dark alike. Under NO_COLOR it is empty.
var (
	Bold    = style(lipgloss.NewStyle().Bold(true))
	Faint   = style(lipgloss.NewStyle().Faint(true))
	Italic  = style(lipgloss.NewStyle().Italic(true))
	Reverse = style(lipgloss.NewStyle().Reverse(true))
	Red     = colour("1")
	Green   = colour("2")
	Yellow  = colour("3")
	Blue    = colour("4")
	Magenta = colour("5")
	Cyan    = colour("6")
)

// Plain is the terminal's default look.
const Plain Style = ""

func colour(c lipgloss.Color) Style { return style(lipgloss.NewStyle().Foreground(c)) }

// style asks Lip Gloss once, since rendering through it costs microseconds a span.
func style(s lipgloss.Style) Style {
	start, _, _ := strings.Cut(s.Render("x"), "x")
	return Style(start)
}

// On returns clean text in this style.
func (s Style) On(clean string) string {
	if s == Plain || clean == "" {
		return clean
	}
	return string(s) + clean + "\x1b[m"
}
