package conversation

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/ui/internal/core/protocol"
)

// foreground has the running commands that the user may send to the background.
type foreground struct {
	mu      sync.Mutex
	signals []chan struct{}
}

// Background makes jobs of the commands that are running, so that the work goes on without them.
// It reports whether there were any. A check is never among them, since its end is its verdict.
func (c *Conversation) Background() bool {
	f := &c.front.foreground
	f.mu.Lock()
	defer f.mu.Unlock()
	signals := f.signals
	f.signals = nil
	for _, signal := range signals {
		close(signal)
	}
	return len(signals) > 0
}

// CanBackground reports whether Background has anything to do.
func (c *Conversation) CanBackground() bool {
	f := &c.front.foreground
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.signals) > 0
}

// enter returns the context for a command, and what to call when it has ended.
func (f *foreground) enter(ctx context.Context) (_ context.Context, leave func()) {
	signal := make(chan struct{})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.signals = append(f.signals, signal)
	return tools.BackgroundOn(ctx, signal), func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.signals = slices.DeleteFunc(f.signals, func(other chan struct{}) bool { return other == signal })
	}
}

// jobs lets the user send the model's commands to the background, and tells the model of jobs that have ended.
func (t *turn) jobs() agent.Middleware {
	return agent.Middleware{
		WrapTool: func(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
			if !t.front.interactive || run.Effects(call).Action != agent.Runs || !madeByModel(run, call) {
				return next(ctx, call)
			}
			ctx, leave := t.front.foreground.enter(ctx)
			defer leave()
			return next(ctx, call)
		},
		BeforeModel: func(_ context.Context, run *agent.Run) error {
			if news := t.workspace.Kit.TakeJobNews(); news != "" {
				return run.Tell(protocol.JobNews, news)
			}
			return nil
		},
	}
}

func madeByModel(run *agent.Run, call agent.Call) bool {
	for _, m := range slices.Backward(run.Messages()) {
		if m.Role == agent.RoleAssistant {
			return slices.ContainsFunc(m.Calls, func(made agent.Call) bool { return made.ID == call.ID })
		}
	}
	return false
}

// jobEnded tells a front end that stays open between runs. Any other sees what the model is told.
func (f *front) jobEnded(job tools.Job) {
	if f.interactive {
		f.emit(protocol.JobEnded{Job: job})
	}
}
