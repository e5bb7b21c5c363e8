// Package report puts a plan, a receipt and a whole conversation into words.
package report

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/protocol"
	"github.com/cairn/cairn/ui/internal/view/text"
)

const mostFilesListed = 12

// Look returns how a step's state is shown. The marks differ without their colours.
func Look(s todo.Step) (mark, word string, style text.Style) {
	switch {
	case s.Verified:
		return "✓✓", "verified", text.Green
	case s.Status == todo.Completed:
		return "✓", "claimed", text.Yellow
	case s.Status == todo.Blocked:
		return "⊘", "blocked", text.Magenta
	case s.Failing:
		return "✗", "failing", text.Red
	case s.Status == todo.InProgress:
		return "▸", "in progress", text.Cyan
	}
	return "○", "pending", text.Faint
}

// palette gives styles, or takes them away.
type palette bool

func (styled palette) of(style text.Style) text.Style {
	if styled {
		return style
	}
	return text.Plain
}

// Stat sums the lines that were added and removed.
func Stat(files []snapshot.File, styled bool) string {
	added, removed := 0, 0
	for _, file := range files {
		added, removed = added+file.Added, removed+file.Removed
	}
	p := palette(styled)
	return p.of(text.Green).On(fmt.Sprint("+", added)) + " " + p.of(text.Red).On(fmt.Sprint("-", removed))
}

// Spend puts usage in words.
func Spend(u agent.Usage) string {
	spend := text.Count(u.Input) + " tokens in"
	if u.Cached > 0 && u.Input > 0 {
		spend += fmt.Sprintf(" (%d%% cached)", 100*u.Cached/u.Input)
	}
	if spend += ", " + text.Count(u.Output) + " out"; u.Cost > 0 {
		spend += ", " + text.Money(u.Cost)
	}
	return spend
}

// Receipt lays a receipt out.
func Receipt(r protocol.Receipt, width int, styled bool) (lines []string) {
	p := palette(styled)
	add := func(mark string, style text.Style, spans ...text.Span) {
		lines = append(lines, text.Hang(p.of(style).On(fmt.Sprintf("%-3s", mark)), "   ", text.Wrap(width-5, spans...))...)
	}
	faint := func(s string) text.Span { return text.Span{Text: s, Style: p.of(text.Faint)} }
	for _, s := range r.Steps {
		mark, word, style := Look(s)
		change := ""
		if files := r.StepFiles[s.ID]; len(files) > 0 {
			change = ", " + Stat(files, false)
		} else if r.Unrecorded[s.ID] {
			change = ", changes not recorded"
		} else if s.Status == todo.Completed {
			change = ", no file changed"
		}
		add(mark, style, text.Span{Text: fmt.Sprintf("%d. %s ", s.ID, text.Line(s.Content))}, text.Span{Text: "(" + word + change + ")", Style: p.of(style)})
		for _, detail := range [][2]string{{s.CheckBy + "'s check", s.Check}, {"it replaced the failed check", s.Replaced}, {"note", s.Note}} {
			if detail[1] != "" {
				add("", text.Plain, faint(detail[0]+": "+text.Line(detail[1])))
			}
		}
	}
	if r.Check != "" && r.Passed {
		add("✓✓", text.Green, text.Span{Text: "Your check passed: " + text.Line(r.Check)})
	} else if r.Check != "" {
		add("✗", text.Red, text.Span{Text: "Your check fails: " + text.Line(r.Check)})
	}
	lines = append(lines, fileLines(r.Files, width-2, styled, mostFilesListed)...)
	cost := "Took " + text.Duration(r.Took)
	if r.Usage != (agent.Usage{}) {
		cost += ", " + Spend(r.Usage)
	}
	lines = append(lines, text.Wrap(width-2, faint(cost))...)
	bar := p.of(text.Faint).On("┃ ")
	return text.Hang(bar, bar, lines)
}

func fileLines(files []snapshot.File, width int, styled bool, most int) (lines []string) {
	for i, file := range files {
		if i == most {
			return append(lines, fmt.Sprintf("and %d more", len(files)-most))
		}
		stat := Stat(files[i:i+1], styled)
		lines = append(lines, text.Fit(text.Tail(text.Line(file.Path), width-text.Width(stat)-1)+" "+stat, width))
	}
	return lines
}

// Describe lays out what a rewind does to files, and which of the user's steps it keeps.
func Describe(plan snapshot.Plan, keptSteps []todo.Step, width int, styled bool) []string {
	lines := append([]string{"Files that go back:"}, text.Hang("  ", "  ", fileLines(plan.Files, width-2, styled, len(plan.Files)))...)
	if len(plan.Files) == 0 {
		lines = []string{"No file goes back."}
	}
	section := func(style text.Style, heading string, items []string) {
		if len(items) > 0 {
			lines = append(lines, palette(styled).of(style).Wrap(width, text.Clean(heading+"\n  "+strings.Join(items, "\n  ")))...)
		}
	}
	section(text.Red, "You have changed these since:", plan.Conflicts)
	section(text.Yellow, "Left out of the snapshots:", plan.Skipped)
	section(text.Yellow, "These stay, because a command brought them in and they may be the only copies:", plan.Kept)
	section(text.Yellow, "These changes are already committed. The files go back, but the commit stays:", plan.Committed)
	var steps []string
	for _, step := range keptSteps {
		steps = append(steps, fmt.Sprintf("%d. %s", step.ID, text.Line(step.Content)))
	}
	section(text.Cyan, "Your own steps and checks stay in the plan:", steps)
	return lines
}
