package conversation

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/core/record"
)

// prover works out the proofs of one run: in the background while the model works, and what is left at the end.
type prover struct {
	turn  *turn
	judge *proof.Judge
	calls activity
	// rechecks counts how often it has sent the model back.
	rechecks int
	// ofRun is the verdict on the user's check.
	ofRun proof.Verdict

	mu         sync.Mutex
	background *proving
}

// proving is the work in the background on one version of the project.
type proving struct {
	version int
	stop    context.CancelFunc
	ended   chan struct{}
}

func (t *turn) newProver() *prover {
	p := &prover{turn: t}
	p.judge = t.newJudge(t.tryCheck)
	return p
}

func (t *turn) newJudge(try proof.Try) *proof.Judge {
	return &proof.Judge{Files: t.record.Files(), TestFiles: t.Config().TestFiles, Try: try}
}

// tryCheck runs a check in a copy that holds tree, once there is a place for one.
func (t *turn) tryCheck(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
	leave, err := t.crew.enter(ctx, t.Config().Parallel)
	if err != nil {
		return proof.Trial{}, err
	}
	defer leave()
	return t.runInCopy(ctx, check, tree)
}

func (t *turn) runInCopy(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
	in, err := t.record.Copy(ctx, tree)
	if err != nil {
		return proof.Trial{}, err
	}
	defer in.Release()
	result, err := t.workspace.TryCheck(ctx, in, check)
	if err == nil && result.Refused() {
		err = errors.New(result.Output)
	}
	return proof.Trial{Passed: !result.Failed, TimedOut: result.Metadata["exit"] == 124, Output: result.Output}, err
}

// middleware comes last among those that may send the model back.
func (p *prover) middleware() agent.Middleware {
	return agent.Middleware{
		BeforeModel: func(ctx context.Context, run *agent.Run) error {
			p.refresh(ctx, run)
			p.startBackground(ctx, run)
			return nil
		},
		OnStop: func(ctx context.Context, run *agent.Run) error {
			failures, err := p.recheck(ctx, run)
			if failures != "" && p.rechecks < mostRetries {
				p.rechecks++
				return run.Tell("plan", failures)
			}
			return errors.Join(err, p.finish(ctx, run))
		},
		AfterAgent: func(ctx context.Context, run *agent.Run) error {
			p.end(ctx, run)
			return nil
		},
	}
}

func (p *prover) refresh(ctx context.Context, run *agent.Run) {
	if stored := p.turn.record; stored.Refresh(ctx) {
		run.Emit(todo.Event{Steps: stored.Plan().Steps})
	}
}

// recheck looks again at the steps, since a hook or the user's check may have changed files after the plan did.
func (p *prover) recheck(ctx context.Context, run *agent.Run) (failures string, err error) {
	t := p.turn
	p.refresh(ctx, run)
	stale := slices.ContainsFunc(t.record.Plan().Steps, func(s todo.Step) bool { return s.Stale })
	if stale && t.Mode() != permit.Plan && !t.paused() {
		return t.planConfig(ctx).Recheck(ctx, run)
	}
	return "", nil
}

// due reports whether a verified step lacks its proof.
func (p *prover) due() bool {
	trial := p.turn.record.Plan()
	return *p.turn.Config().Prove && len(trial.Unjudged()) > 0
}

func (p *prover) startBackground(ctx context.Context, run *agent.Run) {
	if !p.due() {
		p.stopBackground()
		return
	}
	state := p.turn.record.Look(ctx)
	if p.proving(state.Version) != nil {
		return
	}
	p.stopBackground()
	ctx, stop := context.WithCancel(ctx)
	work := &proving{state.Version, stop, make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.background = work
	go func() {
		defer close(work.ended)
		_ = p.proveSteps(ctx, run, state) // what is left is proved at the end, which reports errors
	}()
}

// proving returns the work in the background, if it is on this version.
func (p *prover) proving(version int) *proving {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.background != nil && p.background.version == version {
		return p.background
	}
	return nil
}

func (p *prover) stopBackground() {
	p.mu.Lock()
	work := p.background
	p.background = nil
	p.mu.Unlock()
	if work != nil {
		work.stop()
		<-work.ended
	}
}

// finish works out the proofs that are left, and that of the user's check.
func (p *prover) finish(ctx context.Context, run *agent.Run) (err error) {
	t := p.turn
	if p.due() {
		state := t.record.Look(ctx)
		if work := p.proving(state.Version); work != nil {
			<-work.ended
		}
		p.stopBackground()
		err = p.proveSteps(ctx, run, state)
	}
	p.ofRun = (proof.Verdict{})
	if err == nil && t.check.command != "" && t.check.passed {
		p.ofRun, err = p.decide(ctx, record.Point{Prompt: t.firstPrompt}, t.check.command, t.check.state)
	}
	return err
}

func (p *prover) end(ctx context.Context, run *agent.Run) {
	p.stopBackground()
	if stored := p.turn.record; stored.EndWork() {
		run.Emit(todo.Event{Steps: stored.Plan().Steps})
	}
	p.refresh(ctx, run)
}

// proveSteps works out the proofs of the steps whose checks passed on state.
func (p *prover) proveSteps(ctx context.Context, run *agent.Run, state record.State) error {
	config := p.turn.planConfig(ctx)
	var passedAt map[int]int
	var plan todo.Plan
	err := config.Change(run, func(now *todo.Plan) error {
		passedAt, plan = now.Unjudged(), *now
		return nil
	})
	for _, id := range slices.Sorted(maps.Keys(passedAt)) {
		check := plan.Step(id).Check
		var verdict proof.Verdict
		if err == nil && (passedAt[id] == state.Version || state.Err != nil) {
			verdict, err = p.decide(ctx, record.Point{Step: id}, check, state)
		}
		err = errors.Join(err, config.Change(run, func(now *todo.Plan) error {
			now.SetProof(id, check, passedAt[id], verdict.Proof, verdict.Why)
			return nil
		}))
	}
	return err
}

func (p *prover) decide(ctx context.Context, point record.Point, check string, state record.State) (proof.Verdict, error) {
	stored := p.turn.record
	if !*p.turn.Config().Prove {
		return proof.Verdict{Verdict: todo.Verdict{Proof: todo.Passed, Reason: todo.Untried, Why: "the check passes, and proving is turned off"}}, nil
	}
	claim, err := stored.Claim(point, check, state.Tree)
	if err = errors.Join(state.Err, err); err != nil {
		return proof.Verdict{Verdict: todo.Verdict{Proof: todo.Passed, Reason: todo.Untried, Why: "it could not be tried without the work: " + err.Error()}}, ctx.Err()
	}
	verdict, err := p.judge.Decide(ctx, claim)
	if err != nil {
		return verdict, err
	}
	return verdict, stored.NoteDoubt(point.Step, verdict.Tests)
}
