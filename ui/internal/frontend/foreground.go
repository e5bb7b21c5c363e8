package frontend

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/tools"
)

// Foreground has the running commands that the user may send to the background.
type Foreground struct {
	mu      sync.Mutex // guards signals
	signals []chan struct{}
}

// Background makes jobs of the commands that are running, so that the work goes on without them.
// It reports whether there were any. A check is never among them, since its end is its verdict.
func (f *Foreground) Background() bool {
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
func (f *Foreground) CanBackground() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.signals) > 0
}

// Enter returns the context for a command, and what to call when it has ended.
func (f *Foreground) Enter(ctx context.Context) (_ context.Context, leave func()) {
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
