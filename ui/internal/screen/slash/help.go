package slash

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// helpColumn is the least width of a column of the help, and helpKeys the room for the keys in it.
const helpColumn, helpKeys = 76, 21

// Help shows the keys as they now are, each with its name in the config, and the commands.
func Help(s Screen) {
	commands := all(s)
	s.Open(dialog.NewViewer(words.Say("Help"), widget.Drawn(func(width int) []string {
		column := width
		if width >= 2*helpColumn {
			column = width/2 - 2
		}
		groups := [][]string{}
		for _, group := range keys.Groups {
			groups = append(groups, keyHelp(group, column))
		}
		groups = append(groups, commandHelp(commands, column))
		if column == width {
			return slices.Concat(groups...)
		}
		half := len(groups) / 2
		left, right := strings.Join(slices.Concat(groups[:half]...), "\n"), strings.Join(slices.Concat(groups[half:]...), "\n")
		return strings.Split(lipgloss.JoinHorizontal(lipgloss.Top, left, "   ", right), "\n")
	})))
}

func keyHelp(group keys.Group, width int) []string {
	lines := []string{text.Spread(theme.Heading.On(words.Say(group.Name)), theme.Muted.On("[keys]"), width)}
	for _, action := range group.Actions {
		names := action.Keys()
		lines = append(lines, helpRow(strings.Join(names[:min(len(names), 2)], " "), action.Help(), action.ID, width)...)
	}
	return append(lines, "")
}

func commandHelp(commands []entry, width int) []string {
	lines := []string{theme.Heading.On(text.Fit(words.Say("Commands"), width))}
	lines = append(lines, helpRow("@", words.Say("attach a file or an image"), "", width)...)
	lines = append(lines, helpRow("!", words.Say("run a command yourself"), "", width)...)
	for _, c := range commands {
		lines = append(lines, helpRow("/"+c.name, c.help, "", width)...)
	}
	return lines
}

func helpRow(name, help, id string, width int) []string {
	lead := min(helpKeys, width/3)
	if width < helpColumn {
		id = ""
	}
	name = text.Fit(text.Line(name), lead-1)
	lines := text.Plain.Wrap(width-lead-len(id)-1, text.Line(help))
	lines[0] = text.Spread(lines[0], theme.Muted.On(id), width-lead)
	return text.Hang(theme.Accent.On(name)+strings.Repeat(" ", lead-text.Width(name)), strings.Repeat(" ", lead), lines)
}
