package chat

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Welcome is what an empty chat shows: where the user is, and what to try.
type Welcome struct {
	Project, Branch, Model string
	Width                  int
}

// View lays it out.
func (w Welcome) View() []string {
	const widest, logoWidth = 72, 8
	width := min(w.Width-2, widest)
	room := width - 4 - logoWidth
	place := text.Line(w.Project)
	if w.Branch != "" {
		place += " (" + text.Line(w.Branch) + ")"
	}
	logo := theme.Gloss(theme.Accent).Width(logoWidth).Render("  ▄▄\n ▟██▙\n▟████▙")
	facts := theme.Strong.On("cairn") + "\n" + text.Tail(place, room) + "\n" + theme.Muted.On(text.Fit(text.Line(w.Model), room))
	card := theme.Gloss(text.Plain).Border(lipgloss.RoundedBorder()).BorderForeground(theme.Gloss(theme.Accent).GetForeground()).Padding(0, 1).Width(width - 2)
	lines := strings.Split(card.Render(lipgloss.JoinHorizontal(lipgloss.Top, logo, facts)), "\n")

	intro := words.Say("Say what you want done. cairn plans it, asks before it acts, proves each step, and can rewind to any of them.")
	lines = slices.Concat(lines, []string{""}, text.Plain.Wrap(width, intro), []string{""})
	for _, tip := range [][2]string{
		{"@", words.Say("attach a file or an image")},
		{keys.NextMode.Key(), words.Say("plan first, or ask less")},
		{"/check", words.Say("give your own test of the task")},
		{"/resume", words.Say("go back to a conversation")},
		{"!", words.Say("run a command yourself")},
		{keys.Help.Key(), words.Say("all keys and commands")},
	} {
		lines = append(lines, theme.Accent.On(tip[0])+strings.Repeat(" ", max(1, 11-text.Width(tip[0])))+theme.Muted.On(tip[1]))
	}
	for i, line := range lines {
		lines[i] = text.Fit(" "+line, w.Width)
	}
	return lines
}
