package runner

import (
	"context"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo/check"
	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/todo/prover"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/frontend"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/workspace"
)

// Shared is what all the runs of one conversation have in common.
type Shared struct {
	Engine    *engine.Engine
	Workspace *workspace.Workspace
	Record    *record.Record
	User      *frontend.Link
	// Structured holds the final answer to a schema, if there is one.
	Structured agent.Middleware
	Steering   *Steering
	Lifetime   *Lifetime

	// Prover is nil in a copy of the project, and Workers for any subagent.
	Prover  *prover.Prover
	Workers *Workers
	checks  *check.Runner
}

// Settings are what may change from one run to the next.
type Settings struct {
	Config config.Config
	Model  *engine.Model
	// Check returns the user's test of the whole task, which they may change during a run. It may be empty.
	Check func() string
}

// Prepare adds what a conversation that the user talks to needs besides its record and its workspace. Stop its prover when done.
func Prepare(s *Shared, cfg config.Config) {
	l := s.Record.Ledger
	s.Workspace.Gate.UseJournal(l.Journal)
	s.Steering, s.Lifetime = &Steering{}, &Lifetime{}
	s.Workers = &Workers{team: parallel.Team{Ledger: l, Pool: parallel.NewPool(cfg.Parallel), Copies: s.Record.Copies}, places: cfg.Places}
	s.Workers.team.Merger = &parallel.Merger{Ledger: l, Try: s.tryInTurn}
	var extraRun proof.Try
	if *cfg.Prove {
		extraRun = s.tryInTurn
	}
	s.checks = &check.Runner{Versions: l.Versions, Try: extraRun}
	s.Prover = prover.New(prover.Config{Ledger: l, Try: extraRun, TestFiles: cfg.TestFiles, Plans: s.Record.Plans, Emit: s.User.Emit})
}

// tryInTurn runs a check in a copy that holds tree, once there is a place for one.
func (s *Shared) tryInTurn(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
	leave, err := s.Workers.team.Pool.Enter(ctx)
	if err != nil {
		return proof.Trial{}, err
	}
	defer leave()
	return s.try(ctx, check, tree)
}

func (s *Shared) try(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
	return s.Workspace.TryCheck(ctx, s.Record.Copies, check, tree)
}

// Emit passes on an event that no run makes.
func (s *Shared) Emit(event agent.Event) { s.User.Emit(s.Record.Observe(event)) }

// Refresh takes verified from the steps whose files have changed, and gives it back to those whose files are back.
func (s *Shared) Refresh(ctx context.Context) {
	if plan, changed := s.Record.Ledger.Versions.Refresh(ctx); changed {
		s.Emit(plan.Event())
		s.Prover.Follow()
	}
}
