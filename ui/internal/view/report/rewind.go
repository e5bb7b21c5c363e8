package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Outcome says in one sentence how far a rewind has gone.
func Outcome(plan snapshot.Plan, point string) string {
	const mostNamed = 200 // columns
	if plan.Whole() {
		return words.Say("Rewound to before %s.", point)
	}
	return words.Say("Went only partly back to before %s. Not as they were: %s.", point, text.Fit(text.Line(words.List(slices.Concat(plan.Skipped, plan.Unsure))), mostNamed))
}

// Describe lays out what a rewind does to files, and which of the user's steps it keeps.
func Describe(plan snapshot.Plan, keptSteps []todo.Step, width int) []string {
	lines := append([]string{text.Fit(words.Say("Files that go back:"), width)}, text.Hang("  ", "  ", fileLines(plan.Files, width-2, len(plan.Files)))...)
	if len(plan.Files) == 0 {
		lines = []string{text.Fit(words.Say("No file goes back."), width)}
	}
	section := func(style text.Style, heading string, items []string) {
		if len(items) > 0 {
			lines = append(lines, style.Wrap(width, text.Clean(heading+"\n  "+strings.Join(items, "\n  ")))...)
		}
	}
	section(theme.Failure, words.Say("You have changed these since:"), plan.Conflicts)
	section(theme.Warning, words.Say("Left out of the snapshots:"), plan.Skipped)
	section(theme.Warning, words.Say("These stay, because a command brought them in and they may be the only copies:"), plan.Kept)
	section(theme.Warning, words.Say("These stay unless you force it, because they changed while a check ran, perhaps by your hand:"), plan.DuringChecks)
	section(theme.Warning, words.Say("These stay unless you force it, because you or a program in the background may have changed them:"), plan.Unsure)
	section(theme.Warning, words.Say("These changes are already committed. The files go back, but the commit stays:"), plan.Committed)
	var steps []string
	for _, step := range keptSteps {
		steps = append(steps, fmt.Sprintf("%d. %s", step.ID, text.Line(step.Content)))
	}
	section(theme.Accent, words.Say("Your own steps and checks stay in the plan:"), steps)
	return lines
}
