// Package runner makes one run of one role: the lead that the user talks to, a subagent in the same
// folder, or a worker in a copy of it. Each feature of a run is middleware, and assemble.go alone orders it.
package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/protocol"
)

// Role is what a run is for.
type Role int

// The roles.
const (
	Lead Role = iota
	Subagent
	Worker
)

// runner is one run, and what is found out during it.
type runner struct {
	shared *Shared
	cfg    config.Config
	model  *engine.Chain
	role   Role
	// parent is nil for the lead.
	parent *runner
	// named is what the user's own kind of subagent is told and may use. The zero value may use everything.
	named namedAgent
	// out takes the run's events, once the record has seen them.
	out func(agent.Event)

	firstPrompt int
	begun       time.Time
	goal        *goal
	calls       *callWatch
	commanded   commandScope
	findings    findings
}

// findings are what the end of a run is reported by.
type findings struct {
	mu      sync.Mutex // guards usage and refused, which events from several goroutines add to
	usage   agent.Usage
	refused []permit.Refusal

	text   string
	output json.RawMessage
	// cutOff is why the last reply is not whole, and broken what the work has broken that passed before.
	cutOff, broken string
	// cutOffBy is [agent.Message.CutOff] of the last reply.
	cutOffBy    string
	hookObjects bool
	// doubt is on what the run did to tests as a whole.
	doubt todo.Verdict
}

func newRunner(shared *Shared, settings Settings, role Role) *runner {
	r := &runner{shared: shared, cfg: settings.Config, model: settings.Model.Chain(), role: role, out: shared.User.Emit,
		firstPrompt: shared.Record.Ledger.Points.Prompts() + 1, begun: time.Now()}
	r.goal = &goal{runner: r, step: func() todo.Step { return todo.Step{Check: settings.Check(), CheckBy: todo.ByUser} }}
	r.calls = &callWatch{runner: r}
	return r
}

// Prompt is what the user sends.
type Prompt struct {
	Text   string
	Images []agent.Image
	// Attachments each start with a line that says where they are from.
	Attachments []string
	// Attempts is how many work on it at once, in copies of the project. Up to one, the lead does.
	Attempts int
}

// Run has the lead work on a prompt, and says how that ended.
func Run(ctx context.Context, shared *Shared, settings Settings, prompt Prompt) protocol.Done {
	_ = shared.Record.NoteFolder() // storing the prompt meets the same error, and reports it
	if !slices.ContainsFunc(shared.Record.Plan().Steps, todo.Step.Open) {
		shared.User.Checks.EndPlan()
	}
	r := newRunner(shared, settings, Lead)
	if left := shared.Record.Ledger.Work.Stepless(); len(left) > 0 { // a run that was stopped left them, and this one answers for them too
		r.firstPrompt = cmp.Or(shared.Record.Ledger.Points.PromptAt(left[0]), r.firstPrompt)
	}
	lead, err := r.assembleLead(prompt, shared.Prover.Resume(ctx))
	if err == nil {
		err = r.stream(ctx, lead, prompt.Text)
	}
	if ctx.Err() != nil {
		SetPaused(shared, true)
	}
	return r.report(ctx, err)
}

func (r *runner) stream(ctx context.Context, a *agent.Agent, prompt string) error {
	defer r.shared.Record.Costs.StartClock()()
	for event, err := range a.Stream(ctx, prompt, agent.WithThread(r.shared.Record.Thread)) {
		if last, isLast := event.(agent.DoneEvent); isLast {
			r.findings.text += last.Text
			if last.Output != nil {
				r.findings.output = last.Output
			}
			return err
		}
		r.emit(event)
	}
	return nil
}

// emit counts an event of the run, and passes it on.
func (r *runner) emit(event agent.Event) {
	event = r.shared.Record.Observe(event)
	r.findings.count(event)
	r.out(event)
}

func (f *findings) count(event agent.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch e := event.(type) {
	case protocol.Usage:
		f.usage = f.usage.Add(e.Usage)
	case permit.Refusal:
		f.refused = append(f.refused, e)
	}
}

func (r *runner) notify(message error) { r.shared.User.Notices.Add(message) }

func (r *runner) planning() bool { return r.shared.Workspace.Gate.Mode() == permit.Plan }

// resting reports that nothing is to urge the model on: only a plan is wanted, or the user has stopped the work.
func (r *runner) resting() bool { return r.planning() || isPaused(r.shared) }
