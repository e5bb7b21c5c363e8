package chat

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// receipts fills verdicts in where they belong, since they go on coming after a run has ended.
type receipts struct {
	// waiting are the receipts that lack a verdict.
	waiting []*receipt
	// early has the verdicts that no receipt was waiting for. One may just overtake its own.
	early map[int]todo.Step
}

type receipt struct {
	protocol.Receipt
	entry *widget.Entry
}

func (p *Pane) addReceipt(shown protocol.Receipt) {
	const unwrapped = 1000
	r := &receipt{Receipt: shown}
	r.Steps = slices.Clone(r.Steps)
	r.entry = p.add("", func(width int) []string { return drawReceipt(r.Receipt, width) })
	r.entry.Source = func() string { return text.Output(strings.Join(report.Receipt(r.Receipt, unwrapped), "\n")) }
	r.entry.Item = widget.Drawn(func(width int) []string { return report.Receipt(r.Receipt, width) })
	for _, step := range p.receipts.early {
		r.fill(step)
	}
	p.receipts.early = nil
	p.receipts.waiting = append(slices.DeleteFunc(p.receipts.waiting, (*receipt).isWhole), r)
}

// SetVerdict shows the verdict on a step, or on the user's check, in the receipts that wait for it.
func (p *Pane) SetVerdict(step todo.Step) {
	filled := false
	for _, r := range p.receipts.waiting {
		filled = r.fill(step) || filled
	}
	if !filled {
		if p.receipts.early == nil {
			p.receipts.early = map[int]todo.Step{}
		}
		p.receipts.early[step.ID] = step
	}
}

// FollowPlan forgets the verdicts that are being worked out anew.
func (p *Pane) FollowPlan(steps []todo.Step) {
	for _, step := range steps {
		if step.Proving {
			delete(p.receipts.early, step.ID)
		}
	}
}

func (r *receipt) fill(step todo.Step) (filled bool) {
	i := slices.IndexFunc(r.Steps, func(s todo.Step) bool { return s.ID == step.ID && s.Proving })
	switch {
	case i >= 0:
		r.Steps[i] = step
	case step.ID == 0 && r.Proving:
		r.Verdict, r.Proving = todo.Verdict{Proof: step.Proof, Reason: step.ProofReason, Why: step.ProofWhy}, false
	default:
		return false
	}
	r.entry.Redraw()
	return true
}

func (r *receipt) isWhole() bool {
	return !r.Proving && !slices.ContainsFunc(r.Steps, func(s todo.Step) bool { return s.Proving })
}

func drawReceipt(r protocol.Receipt, width int) []string {
	var next []keys.Binding
	if r.Verdict.Proof == todo.Doubtful || slices.ContainsFunc(r.Steps, func(s todo.Step) bool { return s.Proof == todo.Doubtful }) {
		next = append(next, keys.Tests.As(words.Say("see the tests"), nil))
	}
	if len(r.Files) > 0 {
		next = append(next, keys.Review.As(words.Say("review"), nil))
	}
	lines := report.Summary(r, width)
	if hints := new(keys.Hints).View(width-2, next...); hints != "" {
		lines = append(lines, theme.Border.On("┃ ")+hints)
	}
	return lines
}
