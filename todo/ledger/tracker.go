package ledger

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/snapshot"
)

// Changed reports the files that a call or a merge changed.
type Changed struct {
	Paths []string `json:"paths"`
	Step  int      `json:"step"`
}

// Type returns "files".
func (Changed) Type() string { return "files" }

// Reach says whether a call may change files, and which.
type Reach func(context.Context, agent.Effects) (call snapshot.Call, changes bool)

// Tracker enters in the ledger what happens in a run.
type Tracker struct {
	// Quiet keeps from the user what a rewind will leave out, as in a copy, which is never rewound.
	Quiet bool

	ledger *Ledger
	// warned has what the user has been told.
	warned sync.Map
}

// Marks is the middleware that marks where each prompt and each step begins.
func (t *Tracker) Marks() agent.Middleware {
	points := t.ledger.Points
	markStarted := func(context.Context, *agent.Run) error {
		_, err := points.markStarted(true)
		return err
	}
	return agent.Middleware{
		BeforeAgent: func(context.Context, *agent.Run) error {
			t.ledger.Follow(t.ledger.Plan())
			return nil
		},
		OnPrompt: func(ctx context.Context, _ *agent.Run, _ *agent.Message) error {
			_ = t.ledger.Journal.CatchUp(ctx) // if the project cannot be scanned, the next command says so
			return points.MarkPrompt()
		},
		BeforeModel: markStarted,
		AfterAgent:  markStarted,
	}
}

// Snapshots is the middleware that records what each call changes. A subagent in the same folder may use it too.
func (t *Tracker) Snapshots(reach Reach) agent.Middleware {
	return agent.Middleware{
		BeforeAgent: func(context.Context, *agent.Run) error {
			t.ledger.Journal.Warm()
			return nil
		},
		WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
			// A step that is started beside another's check begins after that check.
			step, err := t.ledger.Points.markStarted(!call.Direct && run.Thread == t.ledger.Thread)
			if err != nil {
				return agent.Failf("%v", err)
			}
			result := agent.Failf("interrupted before it started.")
			do := func() {
				if ctx.Err() == nil { // an interrupt ends the wait for the snapshot, and the call must not then run without one
					result = next(ctx, call)
				}
			}
			if scope, changes := reach(ctx, run.Effects(call)); changes {
				scope.Check = call.Check
				entry := t.track(ctx, run, scope, step, do)
				result = t.takeBackForbidden(ctx, run, scope, entry, step, result)
			} else {
				do()
			}
			if result.Metadata["job"] != nil { // it goes on between calls, and what it changes there is nobody's work
				t.ledger.Versions.countUnseen(call.Check)
			}
			return result
		},
	}
}

// Track runs do, which is no call of a tool, and records what it changes as the current step's.
func (t *Tracker) Track(ctx context.Context, run *agent.Run, scope snapshot.Call, do func()) {
	step, err := t.ledger.Points.markStarted(false)
	if err != nil {
		t.warn(run, err.Error())
	}
	t.track(ctx, run, scope, step, do)
}

func (t *Tracker) track(ctx context.Context, run *agent.Run, scope snapshot.Call, step int, do func()) snapshot.Entry {
	entry, err := t.ledger.Journal.Record(ctx, scope, do)
	t.enter(ctx, run, scope, step, entry, err)
	return entry
}

// takeBackForbidden keeps a command's change to a file from standing if a deny rule forbids it, and fails the call.
func (t *Tracker) takeBackForbidden(ctx context.Context, run *agent.Run, scope snapshot.Call, entry snapshot.Entry, step int, result agent.Result) agent.Result {
	back, err := t.ledger.Journal.TakeBackForbidden(context.WithoutCancel(ctx), scope, entry)
	if err == nil && len(back.Paths) == 0 {
		return result
	}
	message := notice.New("A deny rule forbids changing %s, so that change was taken back.", strings.Join(back.Paths, ", "))
	if err != nil {
		message = notice.New("A command changed a file that a deny rule covers, and it could not be put back: %w", err)
	} else {
		t.enter(ctx, run, scope, step, back, nil)
	}
	run.Emit(agent.Notice(message))
	result.Output, result.Failed = result.Output+"\n["+message.Error()+" Do not try to get round the rule]", true
	return result
}

// enter gives an entry to its owner, and tells the user what it lacks.
func (t *Tracker) enter(ctx context.Context, run *agent.Run, scope snapshot.Call, step int, entry snapshot.Entry, err error) {
	if entry.Index >= 0 && scope.Check {
		err = errors.Join(err, t.ledger.Work.addToChecks(entry.Index))
	} else if entry.Index >= 0 {
		err = errors.Join(err, t.Own(run, entry, step))
	}
	switch {
	case err != nil && ctx.Err() == nil:
		t.ledger.Versions.countUnseen(scope.Check)
		t.warn(run, err.Error())
	case len(entry.Skipped) > 0:
		t.ledger.Versions.countUnseen(scope.Check)
		t.warn(run, "A rewind will leave out: "+strings.Join(entry.Skipped, "; "))
	case len(entry.Ignored) > 0:
		t.ledger.Versions.countUnseen(scope.Check)
	}
}

// Own enters an entry of the journal as the work of the current prompt, and of a step unless that is 0.
func (t *Tracker) Own(run *agent.Run, entry snapshot.Entry, step int) error {
	err := t.ledger.Work.Assign(entry.Index, step)
	if len(entry.Paths) > 0 {
		run.Emit(Changed{Paths: entry.Paths, Step: step})
	}
	return err
}

func (t *Tracker) warn(run *agent.Run, warning string) {
	if _, told := t.warned.LoadOrStore(warning, true); !told && !t.Quiet {
		run.Emit(agent.NoticeEvent{Text: warning})
	}
}
