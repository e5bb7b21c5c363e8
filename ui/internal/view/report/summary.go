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
	if len(r.Steps) > 0 {
		lines = text.Wrap(width, tally(r.Steps)...)
	}
	for _, s := range r.Steps {
		mark, _, _ := Look(s)
		for _, concern := range concerns(s) {
			lines = append(lines, marked(mark, theme.Warning, theme.Warning.Wrap(width-3, fmt.Sprintf("#%d %s", s.ID, concern)))...)
		}
	}
	files := fileLines(r.Files, width, mostFiles)
	if len(r.Files) > mostFiles {
		files = []string{text.Fit(words.Count(len(r.Files), "%d file", "%d files")+" "+Stat(r.Files...), width)}
	}
	return barred(slices.Concat(lines, droppedLines(r, width), checkLines(r, width), files, costLines(r, width)))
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
		concerns = append(concerns, text.Line(words.Message(s.ProofWhy)))
	}
	if s.Unplanned && s.Check == "" {
		concerns = append(concerns, cmp.Or(text.Line(words.Message(s.Note)), words.Say("nothing was checked")))
	}
	if s.Replaced != "" || s.Earlier != "" {
		concerns = append(concerns, words.Say("has another check than at first"))
	}
	return concerns
}
