// Package judged lays out what cairn prove has found, for a terminal and for a pull request.
package judged

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/lines"
	"github.com/cairn/cairn/ui/internal/prove"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// The most that is shown of one diff, and of a check's output.
const mostRows, mostOutput = 24, 15

func look(r prove.Result) (mark, word string, style text.Style) {
	if !r.Verified {
		return "✗", words.Say("failing"), theme.Failure
	}
	return report.ProofLook(r.Proof)
}

// Title names a change.
func Title(commit, subject string) string {
	if commit == "" {
		return words.Say("What is not committed")
	}
	return fmt.Sprintf("%.7s %s", commit, text.Line(subject))
}

// remarks are the sentences below a change's title.
func remarks(r prove.Result) (all []string) {
	if r.Verified {
		all = append(all, report.Why(r.Why))
	} else {
		all = append(all, words.Say("the check fails in a copy of the project, which has no network"))
	}
	if len(r.LeftOut) > 0 {
		all = append(all, words.Say("left out, being a submodule, ignored or too large: %s", text.Line(words.List(r.LeftOut))))
	}
	if r.Unheld == nil {
		return all
	}
	return append(all, LineRemarks(lines.Result{Unheld: make([]lines.Part, len(r.Unheld)), Runs: r.Variants, Unclear: r.Unclear, Skipped: r.Untried})...)
}

// LineRemarks sums up a search of the changed lines.
func LineRemarks(r lines.Result) (all []string) {
	switch {
	case len(r.Unheld) > 0:
		all = append(all, words.Count(len(r.Unheld), "the check does not hold %d part", "the check does not hold %d parts"))
	case r.Runs > r.Unclear:
		all = append(all, words.Count(r.Runs-r.Unclear, "the check noticed %d variant of the changed lines, and missed none", "the check noticed %d variants of the changed lines, and missed none"))
	case r.Runs == 0:
		all = append(all, words.Say("no changed line of code could be varied"))
	}
	if r.Unclear > 0 {
		all = append(all, words.Say("variants that did not build or did not end, which shows nothing: %d", r.Unclear))
	}
	if r.Skipped > 0 {
		all = append(all, words.Say("variants past the budget of %d runs: %d", lines.MaxRuns, r.Skipped))
	}
	return all
}

func place(p lines.Part) string {
	if p.Lines > 1 {
		return fmt.Sprintf("%s:%d-%d", text.Line(p.Path), p.Line, p.Line+p.Lines-1)
	}
	return fmt.Sprintf("%s:%d", text.Line(p.Path), p.Line)
}

// Finding says how the check was found not to hold a part.
func Finding(p lines.Part) string {
	switch p.Kind {
	case lines.Hollow:
		return words.Say("also passes if this function does nothing")
	case lines.Mutated:
		return words.Say("also passes with this mutation")
	case lines.Reverted:
	}
	return words.Say("also passes without this change")
}

func outputEnd(r prove.Result) []string {
	if strings.TrimSpace(r.Output) == "" {
		return nil
	}
	all := strings.Split(strings.TrimSpace(text.Output(r.Output)), "\n")
	return all[max(0, len(all)-mostOutput):]
}

// Lines lays one result out for a terminal.
func Lines(r prove.Result, width int) []string {
	mark, word, style := look(r)
	width -= 3
	body := text.Wrap(width, text.Span{Text: Title(r.Commit, r.Subject) + " ", Style: theme.Strong},
		text.Span{Text: "(" + words.Clauses(word, text.Output(report.Stat(r.Files...))) + ")", Style: style})
	for _, remark := range remarks(r) {
		body = append(body, theme.Muted.Wrap(width, remark)...)
	}
	bar := theme.Border.On("│ ")
	for _, line := range outputEnd(r) {
		body = append(body, text.Hang(bar, bar, text.Plain.Wrap(width-2, line))...)
	}
	body = append(body, draw(r.DoubtedDiff, width, true)...)
	for _, part := range r.Unheld {
		heading := text.Wrap(width, text.Span{Text: "── ", Style: theme.Border}, text.Span{Text: place(part.Part) + " ", Style: theme.Strong},
			text.Span{Text: Finding(part.Part), Style: theme.Warning})
		body = slices.Concat(body, []string{""}, heading, draw(part.Diff, width, false))
	}
	return text.Hang(style.On(fmt.Sprintf("%-3s", mark)), "   ", body)
}

func draw(patch string, width int, named bool) (drawn []string) {
	rows := diff.Rows(diff.Parse(patch), width, named)
	for _, row := range rows[:min(len(rows), mostRows)] {
		drawn = append(drawn, row.Draw(width)...)
	}
	if len(rows) > mostRows {
		drawn = append(drawn, theme.Muted.On(words.Say("and %d more", len(rows)-mostRows)))
	}
	return drawn
}

// Total sums results up in a sentence.
func Total(results []prove.Result) string {
	proved, runs := 0, 0
	var took time.Duration
	for _, r := range results {
		if r.Proof == todo.Proved {
			proved++
		}
		runs += r.Runs
		took += r.Took
	}
	return words.Say("Proved: %d of %d. Runs of the check: %d, in %s.", proved, len(results), runs, text.Duration(took))
}
