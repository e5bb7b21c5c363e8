// Package theme gives each role on the screen its look. Until [Use] is called every role is plain,
// so text that is laid out for a pipe has no escapes in it.
package theme

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/cairn/cairn/ui/internal/view/text"
)

// The roles. Lip Gloss is asked for each one's escape sequence once, since rendering through it
// costs microseconds a span.
var (
	Accent   text.Style
	Muted    text.Style
	Strong   text.Style
	Emphasis text.Style
	Border   text.Style
	Selected text.Style

	Success text.Style
	Warning text.Style
	Failure text.Style
	Note    text.Style

	Heading text.Style
	Link    text.Style
	Code    text.Style

	Keyword  text.Style
	Type     text.Style
	String   text.Style
	Number   text.Style
	Function text.Style
	Comment  text.Style

	Added     text.Style
	AddedLine text.Style
	AddedWord text.Style

	Removed     text.Style
	RemovedLine text.Style
	RemovedWord text.Style

	// Prompt is behind what the user has sent.
	Prompt text.Style
)

// roles has each role's name in the config, and its look. The colours are the terminal's own, which
// suit its background. Tints are added once that is known.
var roles = map[string]struct {
	style *text.Style
	look  string
}{
	"accent": {&Accent, "cyan"}, "muted": {&Muted, "faint"}, "strong": {&Strong, "bold"}, "emphasis": {&Emphasis, "italic"},
	"border": {&Border, "faint"}, "selected": {&Selected, "bold reverse"}, "prompt": {&Prompt, ""},
	"success": {&Success, "green"}, "warning": {&Warning, "yellow"}, "failure": {&Failure, "red"}, "note": {&Note, "magenta"},
	"heading": {&Heading, "bold magenta"}, "link": {&Link, "blue"}, "code": {&Code, "cyan"},
	"keyword": {&Keyword, "magenta"}, "type": {&Type, "cyan"}, "string": {&String, "green"},
	"number": {&Number, "yellow"}, "function": {&Function, "blue"}, "comment": {&Comment, "faint"},
	"added": {&Added, "green"}, "added_line": {&AddedLine, ""}, "added_word": {&AddedWord, "bold underline"},
	"removed": {&Removed, "red"}, "removed_line": {&RemovedLine, ""}, "removed_word": {&RemovedWord, "bold underline"},
}

var (
	renderer = lipgloss.NewRenderer(io.Discard)
	// chosen are the user's own looks.
	chosen  map[string]string
	version int
	glossOf = map[text.Style]lipgloss.Style{}
)

// Detect returns the colours that the terminal has, going by the environment.
func Detect() termenv.Profile {
	if termenv.EnvNoColor() {
		return termenv.Ascii
	}
	return min(termenv.NewOutput(os.Stdout, termenv.WithTTY(true)).ColorProfile(), termenv.ANSI)
}

// Use turns the roles on, before anything is drawn. looks are the user's, by role.
func Use(profile termenv.Profile, looks map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(looks)) {
		if _, known := roles[name]; !known {
			return fmt.Errorf("[colors] has no role %q. The roles are: %s", name, strings.Join(slices.Sorted(maps.Keys(roles)), ", "))
		}
		if _, err := parse(looks[name]); err != nil {
			return fmt.Errorf("[colors] %s: %w", name, err)
		}
	}
	renderer.SetColorProfile(profile)
	chosen = looks
	apply(nil)
	return nil
}

// Profile returns the colours that are in use.
func Profile() termenv.Profile { return renderer.ColorProfile() }

// Gloss returns a role as a Lip Gloss style, for borders, layout and Bubbles.
func Gloss(role text.Style) lipgloss.Style {
	if style, known := glossOf[role]; known && role != text.Plain {
		return style
	}
	return renderer.NewStyle()
}

// Version changes whenever the looks do, so that what was drawn before can be drawn again.
func Version() int { return version }

func apply(tints map[string]string) {
	version++
	for name, role := range roles {
		look := role.look
		for _, layer := range []map[string]string{tints, chosen} {
			if other, set := layer[name]; set {
				look = other
			}
		}
		style, _ := parse(look) // Use has checked the user's
		start, _, _ := strings.Cut(style.Render("x"), "x")
		*role.style = text.Style(start)
		glossOf[*role.style] = style
	}
}
