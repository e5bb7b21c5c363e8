package report

import (
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Look returns how a step's state is shown. The marks differ without their colours, and only a
// proved step has two ticks.
func Look(s todo.Step) (mark, word string, style text.Style) {
	switch {
	case s.Verified && s.Proving:
		return "◌", words.Say("proving…"), theme.Accent
	case s.Verified && !HasVerdict(s):
		return "◌", words.Say("awaits its proof"), theme.Muted
	case s.Verified:
		return ProofLook(s.Proof)
	case s.Standing == todo.Doubtful: // no later edit makes that any better
		return ProofLook(s.Standing)
	case s.Status == todo.Completed && s.Stale:
		return "~", words.Say("changed since"), theme.Warning
	case s.Status == todo.Completed && s.Unplanned && s.Check == "":
		return "●", words.Say("not checked"), theme.Warning
	case s.Status == todo.Completed:
		return "●", words.Say("claimed"), theme.Warning
	case s.Status == todo.Blocked:
		return "⊘", words.Say("blocked"), theme.Note
	case s.Failing:
		return "✗", words.Say("failing"), theme.Failure
	case s.Delegated:
		return "»", words.Say("subagent"), theme.Accent
	case s.Status == todo.InProgress:
		return "▸", words.Say("in progress"), theme.Accent
	}
	return "○", words.Say("pending"), theme.Muted
}

// HasVerdict reports whether a step's check passes, and what that shows has been worked out.
func HasVerdict(s todo.Step) bool {
	return s.Verified && !s.Proving && s.ProofWhy != todo.NotTried.Why
}

// Reason says in a few words why a step has only passed, if it has.
func Reason(s todo.Step) string {
	if !HasVerdict(s) || s.Proof != todo.Passed {
		return ""
	}
	return words.Say(map[todo.Reason]string{
		todo.NotNeeded:   words.Later("also without the work"),
		todo.NoCode:      words.Later("no code to prove"),
		todo.Shallow:     words.Later("also with empty functions"),
		todo.SpecialCase: words.Later("by a special case"),
		todo.Untried:     words.Later("not tried without the work"),
	}[s.ProofReason])
}

// Why is the whole reason for a verdict, to stand beside the verdict's own word.
func Why(proofWhy string) string {
	why := words.Message(proofWhy)
	if why != proofWhy && !strings.Contains(why, "`") { // what is left of English commas is in a list of names
		why = words.List(strings.Split(why, ", "))
	}
	why = text.Line(why)
	if rest, repeats := strings.CutPrefix(why, words.Say("tests changed")); repeats {
		return strings.TrimLeft(rest, ":： ")
	}
	return why
}

// ProofLook is Look for a check that passes.
func ProofLook(proof todo.Proof) (mark, word string, style text.Style) {
	switch proof {
	case todo.Proved:
		return "✓✓", words.Say("proved"), theme.Success
	case todo.Doubtful:
		return "✓?", words.Say("tests changed"), theme.Warning
	}
	return "✓", words.Say("passed"), text.Plain
}

// FailedFirst says that a step's check failed before it passed, if it did.
func FailedFirst(s todo.Step) string {
	if s.Status != todo.Completed || s.Failures == 0 {
		return ""
	}
	return words.Count(s.Failures, "after %d failure", "after %d failures")
}

// Details returns a step's check, what that took the place of, the reason for its proof, and its note.
func Details(s todo.Step) (lines []string) {
	add := func(format, value string) {
		if value != "" {
			lines = append(lines, words.Say(format, text.Line(value)))
		}
	}
	switch s.CheckBy {
	case todo.ByUser:
		add(words.Later("user's check: %s"), s.Check)
	case todo.ByProject:
		add(words.Later("project's tests: %s"), s.Check)
	default:
		add(words.Later("model's check: %s"), s.Check)
	}
	if s.Unplanned && s.Check == "" && s.Note == "" {
		lines = append(lines, words.Say("nothing was checked"))
	}
	add(words.Later("it replaced the failed check: %s"), s.Replaced)
	if s.Earlier != s.Replaced {
		add(words.Later("it replaced the check: %s"), s.Earlier)
	}
	if !s.Proving {
		add(words.Later("why: %s"), Why(s.ProofWhy))
	}
	add(words.Later("note: %s"), s.Note)
	return lines
}

// WorkerLook returns how a subagent's state is shown.
func WorkerLook(w parallel.Status) (word string, style text.Style) {
	switch w.State {
	case parallel.Waiting:
		return words.Say("waits its turn"), theme.Muted
	case parallel.Passed:
		return words.Say("waits to merge"), theme.Accent
	case parallel.Merged:
		return words.Say("merged"), theme.Success
	case parallel.Failed:
		return words.Say("failed"), theme.Failure
	case parallel.Conflict:
		return words.Say("conflict"), theme.Failure
	case parallel.Stopped:
		return words.Say("stopped"), theme.Muted
	case parallel.Outdone:
		return words.Say("not the best"), theme.Muted
	}
	return words.Say("working"), theme.Accent
}

// WorkerName says which subagent it is.
func WorkerName(w parallel.Status) string {
	switch {
	case w.Step == 0:
		return words.Say("Attempt %d", w.Attempt)
	case w.Attempt > 0:
		return words.Say("Step %d, attempt %d", w.Step, w.Attempt)
	}
	return words.Say("Step %d, subagent", w.Step)
}
