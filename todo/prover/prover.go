// Package prover keeps the verdicts of a plan's steps true. It has package proof work each out in the
// background, on the files that the step's check passed on, and again only when later changes touch
// the step's own lines or alter a test.
package prover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

// Config says how a prover works.
type Config struct {
	Ledger *ledger.Ledger
	// Try is nil if there are to be no extra runs. Every verdict is then [todo.Untried].
	Try proof.Try
	// TestFiles are globs of more files that count as tests.
	TestFiles []string
	// Plans, if set, returns the result of [Plans] for the conversation.
	Plans func() [][]todo.Step
	// Emit gets the plan when a verdict changes it, and each [Event]. It is called from any goroutine.
	Emit func(agent.Event)
}

// Event reports a verdict once, when it has been worked out. The step may have left the plan by then.
// The verdict on the user's own check has the id 0.
type Event struct {
	Step todo.Step `json:"step"`
}

// Type returns "verdict".
func (Event) Type() string { return "verdict" }

// Prover lives as long as a conversation. It is safe for concurrent use.
type Prover struct {
	Judge    *proof.Judge
	Commands *Commands
	Doubts   Doubts

	config Config
	queue  queue

	// mu guards all below, and is held while jobs are chosen or their verdicts stored.
	// Take it before the queue's lock, and before any of the thread's.
	mu             sync.Mutex
	standing       standing
	ofGoal         todo.Verdict
	untold         []todo.Step
	resumedEarlier bool
}

// New returns a prover. Stop it when done.
func New(config Config) *Prover {
	p := &Prover{config: config, Commands: &Commands{}, Doubts: Doubts{config.Ledger}}
	p.Judge = &proof.Judge{Files: config.Ledger.Files(), TestFiles: config.TestFiles, Try: errOff}
	if config.Try != nil {
		p.Judge.Try = p.Commands.steady(config.Try)
	}
	p.standing = standing{ledger: config.Ledger, judge: p.Judge}
	return p
}

// Resume takes the project up as it is, when a run begins. It reports whether a verdict that was left
// unfinished is now being worked out.
func (p *Prover) Resume(ctx context.Context) (unfinished bool) {
	p.resumeEarlier(ctx)
	if !hasPassed(p.config.Ledger.Plan()) {
		return false
	}
	return p.follow(p.config.Ledger.Versions.Look(ctx))
}

// Finish is Resume between runs. With no verdict left unfinished, it does not look at the project.
func (p *Prover) Finish(ctx context.Context) {
	p.resumeEarlier(ctx)
	if slices.ContainsFunc(p.config.Ledger.Plan().StepsWithoutProof(), func(s todo.Step) bool { return !p.queue.has(s.ID) }) {
		p.Resume(ctx)
	}
}

// resumeEarlier starts again on the steps that left the plan while their verdicts were on their way,
// if those never came. That takes a reading of the log, so it is done only at first and after Stop.
func (p *Prover) resumeEarlier(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resumedEarlier || p.config.Plans == nil {
		return
	}
	plan := p.config.Ledger.Plan()
	steps := slices.DeleteFunc(slices.Concat(p.config.Plans()...), func(s todo.Step) bool { return !s.Proving || plan.Step(s.ID).ID != 0 || p.queue.has(s.ID) })
	if len(steps) > 0 {
		state := p.config.Ledger.Versions.Look(ctx)
		if ctx.Err() != nil {
			return
		}
		for _, step := range steps {
			p.start(step, ledger.Point{Step: step.ID}, state)
		}
	}
	p.resumedEarlier = true
}

func hasPassed(plan todo.Plan) bool {
	return slices.ContainsFunc(plan.Steps, func(s todo.Step) bool { return s.Verified || s.Stale })
}

// Follow must hear of each change of the plan, and starts on the steps whose checks have just passed.
func (p *Prover) Follow() { p.follow(p.config.Ledger.Versions.Last()) }

func (p *Prover) follow(state ledger.State) (started bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if state.IsZero() || !hasPassed(p.config.Ledger.Plan()) || !p.standing.isDue(state) {
		return false
	}
	outdated := p.standing.review(state)
	var due []todo.Step
	p.forget(outdated, func(plan *todo.Plan) {
		due = slices.DeleteFunc(plan.StepsWithoutProof(), func(s todo.Step) bool { return p.queue.has(s.ID) || plan.PassedAt(s.ID) != state.Version })
		for _, step := range due {
			plan.MarkProving(step.ID)
		}
	})
	for _, step := range due {
		p.start(step, ledger.Point{Step: step.ID}, state)
	}
	return len(due) > 0
}

// Review drops the verdicts that do not stand on the project as it was last seen, and starts on none.
// Those that are left then still stand when the conversation is opened again.
func (p *Prover) Review() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.standing.hasReviewed() && hasPassed(p.config.Ledger.Plan()) {
		p.forget(p.standing.review(p.config.Ledger.Versions.Last()), func(*todo.Plan) {})
	}
}

// ProveGoal starts on the user's own check, which has passed on state after the work of the prompts from one on.
func (p *Prover) ProveGoal(check string, firstPrompt int, state ledger.State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue.cancel(0)
	p.ofGoal = todo.Verdict{}
	p.start(todo.Step{Check: check, CheckBy: todo.ByUser, Status: todo.Completed, Verified: true}, ledger.Point{Prompt: firstPrompt}, state)
}

// OfGoal returns the verdict on the user's own check, which is zero until it has been worked out.
func (p *Prover) OfGoal() todo.Verdict {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ofGoal
}

// start makes its claim at once, since the journal may be rewound or added to before its turn comes.
func (p *Prover) start(step todo.Step, point ledger.Point, state ledger.State) {
	claim, err := claimOf(p.config.Ledger, point, step.Check, state)
	p.standing.note(step.ID, claim.Work)
	p.queue.add(step.ID, func(ctx context.Context) {
		verdict := p.decide(ctx, claim, errors.Join(state.Err, err))
		p.mu.Lock()
		defer p.mu.Unlock()
		if ctx.Err() == nil {
			p.queue.cancel(step.ID) // it is done, so that its step can be queued again
			p.store(step, todo.Pass{Version: state.Version, At: state.Position}, verdict)
		}
	})
}

func (p *Prover) decide(ctx context.Context, claim proof.Claim, unclear error) proof.Verdict {
	why := "the check passes, and proving is turned off"
	switch {
	case p.config.Try == nil:
	case unclear != nil:
		why = "it could not be tried without the work: " + unclear.Error()
	default:
		verdict, _ := p.Judge.Decide(ctx, claim) // it fails only if ctx has ended
		return verdict
	}
	return proof.Verdict{Verdict: todo.Verdict{Proof: todo.Passed, Reason: todo.Untried, Why: why}}
}

func errOff(context.Context, string, snapshot.Tree) (proof.Trial, error) {
	return proof.Trial{}, errors.New("proving is turned off")
}

// store gives up on a full disk, which the run's own next record reports.
func (p *Prover) store(step todo.Step, pass todo.Pass, verdict proof.Verdict) {
	_ = p.Doubts.note(step.ID, verdict.Tests)
	step.Proving = false
	step.Show(verdict.Verdict)
	switch {
	case step.ID == 0:
		p.ofGoal = verdict.Verdict
	case p.config.Ledger.Plan().Step(step.ID).ID == 0:
		_ = lateKey(step.ID).Set(p.config.Ledger.Thread, verdict.Verdict)
	default:
		p.amend(func(plan *todo.Plan) { plan.SetVerdict(step.ID, step.Check, pass, verdict.Verdict) })
		p.untold = append(p.untold, step)
	}
	p.config.Emit(Event{step})
}

func (p *Prover) amend(change func(*todo.Plan)) {
	if plan, changed, _ := todo.Amend(p.config.Ledger.Thread, change); changed { // as in store
		p.config.Emit(plan.Event())
	}
}

// TakeWeak returns, once, the steps whose checks a better test would make more of. Each is tried once more when a test changes.
func (p *Prover) TakeWeak() (weak []todo.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, step := range p.untold {
		isWeak := step.Proof == todo.Passed && step.ProofReason != todo.Untried && step.CheckBy == todo.ByModel && !step.Unplanned
		if isWeak && p.standing.allowRetry(step.ID) {
			weak = append(weak, step)
		}
	}
	p.untold = nil
	return weak
}

// Forget has the verdicts of steps worked out again, after they have gained work or the user has accepted their tests.
func (p *Prover) Forget(steps ...int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forget(steps, func(*todo.Plan) {})
}

// forget also makes another change to the plan, so that nobody sees the first without it.
func (p *Prover) forget(steps []int, then func(*todo.Plan)) {
	for _, id := range steps {
		p.queue.cancel(id)
	}
	p.amend(func(plan *todo.Plan) {
		for _, id := range steps {
			plan.ForgetVerdict(id)
		}
		then(plan)
	})
}

// Idle returns a channel that is closed once no verdict is on its way.
func (p *Prover) Idle() <-chan struct{} { return p.queue.idle() }

// Stop gives up the verdicts that are on their way, and what it knows of the project. Call it before a rewind too.
func (p *Prover) Stop() {
	p.queue.cancelAll()
	<-p.queue.idle()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.standing.reset()
	p.untold, p.resumedEarlier = nil, false
	p.amend((*todo.Plan).EndProving)
}

// lateKey has the verdict of a step that had left the plan when it came.
func lateKey(step int) ledger.Key[todo.Verdict] {
	return ledger.Key[todo.Verdict](fmt.Sprint("verdict:", step))
}

// Plans is [todo.Plans] with the verdicts that came late. A step that was opened again is only in the last plan that has it.
func Plans(thread *agent.Thread, records []agent.Record) [][]todo.Step {
	plans, seen := todo.Plans(records), map[int]bool{}
	for i, steps := range slices.Backward(plans) {
		steps = slices.DeleteFunc(steps, func(s todo.Step) bool { return seen[s.ID] })
		for j := range steps {
			step := &steps[j]
			seen[step.ID] = true
			if verdict, late := lateKey(step.ID).Find(thread); late && step.Proving {
				step.Proving = false
				step.Show(verdict)
			}
		}
		plans[i] = steps
	}
	return slices.DeleteFunc(plans, func(steps []todo.Step) bool { return len(steps) == 0 })
}
