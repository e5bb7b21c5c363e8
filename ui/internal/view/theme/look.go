package theme

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"
)

var attributes = map[string]func(lipgloss.Style, bool) lipgloss.Style{
	"bold": lipgloss.Style.Bold, "faint": lipgloss.Style.Faint, "italic": lipgloss.Style.Italic,
	"underline": lipgloss.Style.Underline, "reverse": lipgloss.Style.Reverse,
}

// parse reads a look such as "bold red on #202020".
func parse(look string) (lipgloss.Style, error) {
	style, behind := renderer.NewStyle(), false
	for _, word := range strings.Fields(strings.ToLower(look)) {
		colour, isColour := parseColour(word)
		switch {
		case attributes[word] != nil:
			style = attributes[word](style, true)
		case word == "on":
			behind = true
		case isColour && behind:
			style = style.Background(colour)
		case isColour:
			style = style.Foreground(colour)
		default:
			return style, fmt.Errorf("%q is not a colour (red, bright-red, 0 to 255, #rrggbb) or one of bold, faint, italic, underline, reverse and on", word)
		}
	}
	return style, nil
}

func parseColour(word string) (lipgloss.Color, bool) {
	names := []string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}
	name, bright := strings.CutPrefix(word, "bright-")
	if number := slices.Index(names, name); number >= 0 {
		if bright {
			number += len(names)
		}
		return lipgloss.Color(strconv.Itoa(number)), true
	}
	if digits, isHex := strings.CutPrefix(word, "#"); isHex {
		_, err := strconv.ParseUint(digits, 16, 24)
		return lipgloss.Color(word), err == nil && (len(digits) == 3 || len(digits) == 6)
	}
	_, err := strconv.ParseUint(word, 10, 8)
	return lipgloss.Color(word), err == nil
}
