// Package widget has the parts that panes and dialogs are made of.
package widget

import (
	"strings"

	"github.com/charmbracelet/bubbles/spinner"

	"github.com/cairn/cairn/ui/internal/screen/editor"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// Frame is some rows of the screen, and the caret's cell in them if HasCaret.
type Frame struct {
	Lines    []string
	X, Y     int
	HasCaret bool
}

// Add puts lines at the bottom.
func (f *Frame) Add(lines ...string) { f.Lines = append(f.Lines, lines...) }

// Stack puts g at the bottom.
func (f *Frame) Stack(g Frame) {
	if g.HasCaret {
		f.X, f.Y, f.HasCaret = g.X, len(f.Lines)+g.Y, true
	}
	f.Add(g.Lines...)
}

// Prompt shows a text field in at most that many rows.
func Prompt(e *editor.Editor, width, most int) Frame {
	lines, x, y := e.View(width-2, max(most, 1))
	return Frame{text.Hang(theme.Accent.On("❯ "), "  ", lines), x + 2, y, true}
}

// Title styles a dialog's title, which may be anyone's text.
func Title(s string) string { return (theme.Strong + theme.Accent).On(text.Line(Head(s))) }

// Rule is a horizontal line with a title at its left and a remark, if that fits too, at its right.
func Rule(title, aside string, width int) string {
	if title != "" {
		title = " " + text.Fit(title, width-4) + " "
	}
	if aside != "" {
		aside = " " + aside + " "
	}
	room := width - 2 - text.Width(title)
	if text.Width(aside) < room {
		room -= text.Width(aside)
	} else {
		aside = ""
	}
	dashes := func(n int) string { return theme.Border.On(strings.Repeat("─", max(n, 0))) }
	return dashes(1) + title + dashes(room) + aside + dashes(1)
}

// Heading is a rule whose remark must show, however long its title is.
func Heading(title, aside string, width int) string {
	if aside != "" {
		title = text.Fit(title, width-text.Width(aside)-8)
	}
	return Rule(title, aside, width)
}

// Fill returns exactly height lines.
func Fill(lines []string, height int) []string {
	for len(lines) < height {
		lines = append(lines, "")
	}
	return lines[:max(height, 0)]
}

// Head returns as much of the start of s as an excerpt could show.
func Head(s string) string {
	const most = 4000
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "…"
}

// Excerpt keeps about the first most lines, and shows if there were more.
func Excerpt(lines []string, most int) []string {
	if len(lines) <= most+1 {
		return lines
	}
	return append(lines[:most], theme.Muted.On("…"))
}

// There is one spinner, so that everything that is running turns in step.
var wheel = spinner.Model{Spinner: spinner.MiniDot}

// Spin turns the spinner by one frame.
func Spin() { wheel, _ = wheel.Update(wheel.Tick()) }

// Spinner shows it.
func Spinner() string { return theme.Accent.On(wheel.View()) }
