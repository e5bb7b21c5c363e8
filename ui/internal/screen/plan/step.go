package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const (
	// indent is the room for a step's mark.
	indent = 3
	// roomForTokens is the least width at which a step's tokens stand beside its time.
	roomForTokens = 40
)

// DrawStep shows all of a step.
func (p *Pane) DrawStep(s todo.Step, width int) []string { return p.drawStep(s, width, whole) }

// drawStep puts the step's id at the right, as a name: steps can be moved, so it says nothing of their order.
func (p *Pane) drawStep(s todo.Step, width int, shown detail) []string {
	width -= indent
	whole := shown == whole
	part := func(style text.Style, clean string, width, most int) []string {
		lines := style.Wrap(width, clean)
		switch {
		case shown > brief || len(lines) <= most:
			return lines
		case most == 1:
			return []string{style.On(text.Fit(text.Line(clean), width))}
		}
		lines[most-1] = text.Fit(lines[most-1]+"…", width)
		return lines[:most]
	}
	mark, _, style := report.Look(s)
	id, contentStyle := fmt.Sprint("#", s.ID), text.Plain
	if s.Status == todo.InProgress {
		contentStyle = theme.Strong
	}
	lines := part(contentStyle, text.Line(s.Content), width-len(id)-1, 2)
	lines[0] = text.Spread(lines[0], theme.Muted.On(id), width)
	if s.Status != todo.Pending || s.Delegated {
		lines = append(lines, p.facts(s, width, whole)...)
	}
	if reason := report.Reason(s); reason != "" && !whole {
		lines = append(lines, part(theme.Muted, reason, width, 2)...)
	}
	lines = append(lines, p.workerLines(s, width, whole)...)
	if s.Check != "" && (whole || !s.Delegated) {
		lines = append(lines, part(theme.Muted, checkLine(s), width, 1)...)
	}
	if was := cmp.Or(s.Replaced, s.Earlier); was != "" {
		lines = append(lines, part(theme.Warning, words.Say("was")+"$ "+text.Squeeze(text.Clean(was)), width, 1)...)
	}
	if s.Replaced != "" {
		lines = append(lines, part(theme.Warning, words.Say("%s accepts the change", keys.SetCheck.Key()), width, 1)...)
	}
	if s.Verified && s.ProofWhy != "" && whole {
		lines = append(lines, part(style, report.Why(s.ProofWhy), width, 2)...)
	}
	if cmp.Or(s.Proof, s.Standing) == todo.Doubtful {
		lines = append(lines, part(style, words.Say("%s shows the lines", keys.Tests.Key()), width, 1)...)
	}
	if s.Note != "" {
		lines = append(lines, part(theme.Emphasis, text.Line(words.Message(s.Note)), width, 2)...)
	}
	return text.Hang(style.On(fmt.Sprintf("%-*s", indent, mark)), strings.Repeat(" ", indent), lines)
}

func checkLine(s todo.Step) string {
	lead := "$ "
	if s.CheckBy == todo.ByUser {
		lead = words.Say("yours") + "$ "
	}
	return lead + text.Squeeze(text.Clean(s.Check))
}

// facts is a step's verdict, its change and its cost.
func (p *Pane) facts(s todo.Step, width int, whole bool) []string {
	_, word, style := report.Look(s)
	facts := style.On(word)
	if change := p.changes[s.ID]; change != "" {
		facts += " " + change
	} else if s.Status == todo.Completed && !p.record.Changes(ledger.Point{Step: s.ID}) {
		facts += " " + theme.Muted.On(words.Say("no change"))
	}
	work := p.record.Work(s.ID)
	for _, w := range p.workers[s.ID] {
		if w.State == parallel.Working { // the record has its time only once it has ended
			work.Took = max(work.Took, took(w))
		}
	}
	var cost, more []string
	if failures := report.FailedFirst(s); failures != "" {
		more = append(more, failures)
	}
	if tokens := work.Input + work.Output; tokens > 0 && (width >= roomForTokens || s.Delegated) {
		cost = append(cost, text.Count(tokens))
	} else if tokens > 0 && whole {
		more = append(more, words.Say("%s tokens", text.Count(tokens)))
	}
	if work.Took > 0 && text.Width(facts+strings.Join(cost, "")+text.Duration(work.Took)) < width {
		cost = append(cost, text.Duration(work.Took))
	}
	lines := []string{text.Spread(facts, theme.Muted.On(strings.Join(cost, " · ")), width)}
	if len(more) > 0 {
		lines = append(lines, theme.Muted.On(text.Fit(strings.Join(more, " · "), width)))
	}
	return lines
}

// Legend explains the verdicts, on a screen that has nothing else to show yet.
func Legend(width int) []string {
	lines := []string{theme.Muted.On(words.Say("No plan yet.")), ""}
	for _, verdict := range []struct {
		step    todo.Step
		meaning string
	}{
		{todo.Step{Verified: true, Proof: todo.Proved}, words.Say("its check needs the work")},
		{todo.Step{Verified: true, Proof: todo.Passed}, words.Say("it may pass without it")},
		{todo.Step{Verified: true, Proof: todo.Doubtful}, words.Say("it needs a test's change")},
		{todo.Step{Status: todo.Completed}, words.Say("only the model says so")},
	} {
		mark, word, style := report.Look(verdict.step)
		lines = append(lines, style.On(fmt.Sprintf("%-*s%s", indent, mark, word)))
		margin := strings.Repeat(" ", indent)
		lines = append(lines, text.Hang(margin, margin, theme.Muted.Wrap(width-indent-2, verdict.meaning))...)
	}
	for i, line := range lines {
		lines[i] = text.Fit(" "+line, width)
	}
	return append(lines, "")
}
