package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/ui/internal/screen/calls"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// SetWorker takes the latest news of a subagent. When a step is handed out again, its earlier ones are forgotten.
func (p *Pane) SetWorker(w parallel.Status) {
	crew := p.workers[w.Step]
	i := slices.IndexFunc(crew, func(other parallel.Status) bool { return other.ID == w.ID })
	switch {
	case i >= 0:
		crew[i] = w
	case slices.ContainsFunc(crew, func(other parallel.Status) bool { return other.Attempt == w.Attempt || other.Attempt*w.Attempt == 0 }):
		crew = []parallel.Status{w}
	default:
		crew = append(crew, w)
	}
	p.workers[w.Step], p.fit = crew, fit{}
	p.List.Redraw()
}

// Workers returns the subagents that a step was last handed to. Step 0 stands for the whole prompt.
func (p *Pane) Workers(step int) []parallel.Status { return p.workers[step] }

// workerLines shows a step's subagents while they work, and afterwards if none was merged or whole is set.
func (p *Pane) workerLines(s todo.Step, width int, whole bool) (lines []string) {
	crew := p.workers[s.ID]
	if s.Status == todo.Completed && (!whole || len(crew) < 2) {
		return nil
	}
	for _, w := range crew {
		if s.Delegated && w.Attempt == 0 && w.State == parallel.Working { // the step's own line has its cost
			lines = append(lines, text.Fit(doing(w), width))
		} else {
			lines = append(lines, drawWorker(w, width))
		}
	}
	return lines
}

// attemptLines shows the attempts at the whole prompt, which belong to no step.
func (p *Pane) attemptLines(width int) (lines []string) {
	for _, w := range p.workers[0] {
		lines = append(lines, " "+drawWorker(w, width-2))
	}
	return lines
}

func drawWorker(w parallel.Status, width int) string {
	lead := ""
	if w.Attempt > 0 {
		lead = theme.Muted.On(fmt.Sprint(w.Attempt)) + " "
	}
	cost := ""
	if !w.Begun.IsZero() {
		cost = text.Count(w.Usage.Input+w.Usage.Output) + " " + text.Duration(took(w))
	}
	return text.Spread(lead+doing(w), theme.Muted.On(cost), width)
}

func took(w parallel.Status) time.Duration {
	if w.Begun.IsZero() {
		return 0
	}
	return cmp.Or(w.Ended, time.Now()).Sub(w.Begun)
}

func doing(w parallel.Status) string {
	if w.State == parallel.Working {
		tool, subject, _ := strings.Cut(w.Call, " ")
		return widget.Spinner() + " " + cmp.Or(calls.ToolName(tool), words.Say("starting")) + " " + text.Line(subject)
	}
	word, style := report.WorkerLook(w)
	return style.On(word)
}
