// Package report puts a plan, a receipt and a whole conversation into words.
package report

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const mostFilesListed = 12

// Stat sums the lines that were added and removed.
func Stat(files ...snapshot.File) string {
	added, removed := 0, 0
	for _, file := range files {
		added, removed = added+file.Added, removed+file.Removed
	}
	return theme.Added.On(fmt.Sprint("+", added)) + " " + theme.Removed.On(fmt.Sprint("-", removed))
}

// Spend puts usage in words.
func Spend(u agent.Usage) string {
	spend := words.Say("%s tokens in, %s out", text.Count(u.Input), text.Count(u.Output))
	if u.Cached > 0 && u.Input > 0 {
		spend = words.Say("%s tokens in (%d%% cached), %s out", text.Count(u.Input), 100*u.Cached/u.Input, text.Count(u.Output))
	}
	if u.Cost > 0 {
		spend = words.Clauses(spend, text.Money(u.Cost))
	}
	return spend
}

// Receipt lays a whole receipt out.
func Receipt(r protocol.Receipt, width int) []string {
	var lines []string
	for _, s := range r.Steps {
		lines = append(lines, stepLines(s, stepChange(r, s), width-2)...)
	}
	return barred(slices.Concat(lines, droppedLines(r, width-2), checkLines(r, width-2), fileLines(r.Files, width-2, mostFilesListed), costLines(r, width-2)))
}

// Step shows a step with its verdict and its details.
func Step(s todo.Step, width int) []string { return stepLines(s, "", width) }

// stepLines shows a step with its verdict and its details. change is what it did to files, if that is known.
func stepLines(s todo.Step, change string, width int) []string {
	mark, word, style := Look(s)
	facts := slices.DeleteFunc([]string{word, FailedFirst(s), change}, func(fact string) bool { return fact == "" })
	lines := text.Wrap(width-3, text.Span{Text: fmt.Sprintf("%d. %s ", s.ID, text.Line(s.Content))}, text.Span{Text: "(" + words.Clauses(facts...) + ")", Style: style})
	for _, detail := range Details(s) {
		lines = append(lines, theme.Muted.Wrap(width-3, detail)...)
	}
	return marked(mark, style, lines)
}

func stepChange(r protocol.Receipt, s todo.Step) string {
	switch files := r.StepFiles[s.ID]; {
	case len(files) > 0:
		return text.Output(Stat(files...))
	case r.Unrecorded[s.ID]:
		return words.Say("changes not recorded")
	case s.Status == todo.Completed:
		return words.Say("no file changed")
	}
	return ""
}

func droppedLines(r protocol.Receipt, width int) (lines []string) {
	for _, content := range r.Dropped {
		lines = append(lines, marked("-", theme.Warning, theme.Warning.Wrap(width-3, words.Say("The model dropped the step: %s", text.Line(content))))...)
	}
	return lines
}

func checkLines(r protocol.Receipt, width int) []string {
	switch {
	case r.Check == "":
		return nil
	case !r.Passed:
		return marked("✗", theme.Failure, text.Plain.Wrap(width-3, words.Say("Your check fails: %s", text.Line(r.Check))))
	}
	mark, word, style := Look(todo.Step{Verified: true, Proving: r.Proving, Proof: r.Verdict.Proof})
	lines := text.Wrap(width-3, text.Span{Text: words.Say("Your check passed: %s", text.Line(r.Check))})
	if !r.Proving {
		word += ": " + Why(r.Verdict.Why)
	}
	lines = append(lines, style.Wrap(width-3, word)...)
	return marked(mark, style, lines)
}

func costLines(r protocol.Receipt, width int) []string {
	cost := words.Say("Took %s", text.Duration(r.Took))
	if r.Usage != (agent.Usage{}) {
		cost = words.Clauses(cost, Spend(r.Usage))
	}
	return theme.Muted.Wrap(width, cost)
}

func marked(mark string, style text.Style, lines []string) []string {
	return text.Hang(style.On(fmt.Sprintf("%-3s", mark)), "   ", lines)
}

func barred(lines []string) []string {
	bar := theme.Border.On("┃ ")
	return text.Hang(bar, bar, lines)
}

func fileLines(files []snapshot.File, width, most int) (lines []string) {
	for i, file := range files {
		if i == most {
			return append(lines, words.Say("and %d more", len(files)-most))
		}
		stat := Stat(file)
		lines = append(lines, text.Fit(text.Tail(text.Line(file.Path), width-text.Width(stat)-1)+" "+stat, width))
	}
	return lines
}
