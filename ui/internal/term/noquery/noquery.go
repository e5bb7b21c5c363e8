// Package noquery keeps Bubble Tea from asking the terminal for its background colour before main,
// which takes five seconds on a terminal that stays silent. cairn's colours suit any background.
package noquery

import "github.com/charmbracelet/lipgloss"

func init() { lipgloss.SetHasDarkBackground(true) }
