// Package status draws the last line of the screen, and says what is going on.
package status

import (
	"github.com/cairn/cairn/agent/compact"

	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Facts is what the status line shows.
type Facts struct {
	Mode          permit.Mode
	Model, Effort string
	Branch, Check string
	// Jobs counts the background commands that are running.
	Jobs int
	// Languages names the language servers that have been needed.
	Languages string
	// Hidden means that a request waits behind a dialog.
	Hidden bool
	Usage  agent.Usage
	// Fill is how much of the window the last request took, in percent.
	Fill int
}

// Percent returns how much of the window a request took.
func Percent(fill compact.Fill) int { return 100 * fill.Tokens / max(fill.Window, 1) }

// part is one item of the line. When there is no room for all, those of the lowest rank go first.
type part struct {
	text    string
	rank    int
	atRight bool
}

// View returns the line.
func (f Facts) View(width int) string {
	colour := map[permit.Mode]text.Style{permit.Ask: theme.Accent, permit.Edits: theme.Warning, permit.Auto: theme.Failure, permit.Plan: theme.Note}[f.Mode]
	mode := (colour + theme.Selected).On(" " + ModeName(f.Mode) + " ")
	parts := f.parts(width)
	for {
		var left, right []string
		for _, p := range parts {
			if p.atRight {
				right = append(right, p.text)
			} else {
				left = append(left, p.text)
			}
		}
		start, end := mode+" "+strings.Join(left, theme.Muted.On(" · ")), theme.Muted.On(strings.Join(right, " · "))
		if len(parts) == 1 || text.Width(start)+text.Width(end)+3 <= width {
			return text.Spread(start, end, width-1)
		}
		least := slices.MinFunc(parts, func(a, b part) int { return a.rank - b.rank })
		parts = slices.DeleteFunc(parts, func(p part) bool { return p == least })
	}
}

// ModeName is a mode in the user's language.
func ModeName(mode permit.Mode) string {
	names := map[permit.Mode]string{permit.Ask: words.Later("ask"), permit.Edits: words.Later("edits"), permit.Auto: words.Later("auto"), permit.Plan: words.Later("plan")}
	return words.Say(names[mode])
}

func (f Facts) parts(width int) (parts []part) {
	add := func(when bool, rank int, atRight bool, text string) {
		if when {
			parts = append(parts, part{text, rank, atRight})
		}
	}
	short := func(s string) string { return text.Fit(text.Line(s), max(width/5, 12)) }
	model := text.Tail(text.Line(cmp.Or(f.Model, words.Say("no model: /model"))), max(width/3, 16))
	if f.Effort != "" && f.Model != "" {
		model += " " + theme.Muted.On(short(f.Effort))
	}
	u := f.Usage
	add(true, 7, false, model)
	add(f.Branch != "", 6, false, theme.Note.On(short(f.Branch)))
	add(f.Languages != "", 4, false, f.Languages)
	add(f.Jobs > 0, 9, false, theme.Warning.On(words.Count(f.Jobs, "%d job", "%d jobs")))
	add(f.Check != "", 8, false, theme.Muted.On(words.Say("check: %s", short(f.Check))))
	add(f.Hidden, 11, false, (theme.Strong + theme.Warning).On(words.Say("Waiting for you")))
	add(u.Input > 0, 3, true, words.Say("%s tokens", text.Count(u.Input+u.Output)))
	add(u.Cached > 0, 1, true, words.Say("%d%% cached", 100*u.Cached/max(u.Input, 1)))
	add(u.Cost > 0, 5, true, text.Money(u.Cost))
	add(f.Fill > 0, 4, true, words.Say("context %d%%", f.Fill))
	add(true, 2, true, keys.Help.Key()+" "+words.Say("help"))
	return parts
}

// Line keeps the line while its facts stay the same, as they do for most frames.
type Line struct {
	// Flash takes the line's place, until the next key.
	Flash string

	facts Facts
	width int
	drawn string
}

// View returns the line.
func (l *Line) View(facts Facts, width int) string {
	if l.Flash != "" {
		return theme.Warning.On(text.Fit(" "+l.Flash, width))
	}
	if facts != l.facts || width != l.width {
		l.facts, l.width, l.drawn = facts, width, facts.View(width)
	}
	return l.drawn
}
