package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Summary is a receipt for beside the plan. It counts the verdicts, and names only the steps that
// need a second look.
func Summary(r protocol.Receipt, width int) []string {
	const mostFiles = 3
	width -= 2
	var lines []string
	switch {
	case r.Check == "" && !slices.ContainsFunc(r.Steps, wasChecked):
		lines = uncheckedLines(r.Steps, width)
	case len(r.Steps) == 1 && r.Steps[0].Unplanned && r.Steps[0].Check == r.Check: // the lines on the user's check say it all
	case len(r.Steps) == 1:
		lines = soleStepLines(r.Steps[0], width)
	case len(r.Steps) > 1:
		lines = text.Wrap(width, tally(r.Steps)...)
		for _, s := range r.Steps {
			mark, _, style := Look(s)
			for _, concern := range concerns(s) {
				lines = append(lines, marked(mark, style, style.Wrap(width-3, fmt.Sprintf("#%d %s", s.ID, concern)))...)
			}
		}
	}
	files := fileLines(r.Files, width, mostFiles)
	if len(r.Files) > mostFiles {
		files = []string{text.Fit(words.Count(len(r.Files), "%d file", "%d files")+" "+Stat(r.Files...), width)}
	}
	return barred(slices.Concat(lines, droppedLines(r, width), checkLines(r, width), files, costLines(r, width)))
}

func wasChecked(s todo.Step) bool { return s.Check != "" || s.Replaced != "" || s.Earlier != "" }

func uncheckedLines(steps []todo.Step, width int) []string {
	lines := theme.Warning.Wrap(width-3, words.Say("nothing was checked"))
	for _, s := range steps {
		if s.Unplanned && s.Note != "" {
			lines = append(lines, theme.Muted.Wrap(width-3, text.Line(words.Message(s.Note)))...)
		}
	}
	return marked("●", theme.Warning, lines)
}

func soleStepLines(s todo.Step, width int) []string {
	mark, word, style := Look(s)
	lines := []string{text.Fit(style.On(word)+theme.Muted.On(" · "+text.Line(s.Check)), width-3)}
	for _, concern := range concerns(s) {
		lines = append(lines, style.Wrap(width-3, concern)...)
	}
	return marked(mark, style, lines)
}

// tally counts the steps in each state, in the order in which the states first come.
func tally(steps []todo.Step) (spans []text.Span) {
	counts := map[string]int{}
	for _, s := range steps {
		_, word, _ := Look(s)
		counts[word]++
	}
	for _, s := range steps {
		mark, word, style := Look(s)
		if counts[word] == 0 {
			continue
		}
		if len(spans) > 0 {
			spans = append(spans, text.Span{Text: " · ", Style: theme.Muted})
		}
		spans = append(spans, text.Span{Text: fmt.Sprintf("%s %s ×%d", mark, word, counts[word]), Style: style})
		counts[word] = 0
	}
	return spans
}

func concerns(s todo.Step) (concerns []string) {
	if s.Proof == todo.Doubtful {
		concerns = append(concerns, Why(s.ProofWhy))
	}
	if reason := Reason(s); reason != "" {
		concerns = append(concerns, reason)
	}
	if s.Unplanned && s.Check == "" {
		concerns = append(concerns, cmp.Or(text.Line(words.Message(s.Note)), words.Say("nothing was checked")))
	}
	if s.Replaced != "" || s.Earlier != "" {
		concerns = append(concerns, words.Say("has another check than at first"))
	}
	return concerns
}
