package agent

import (
	"context"
	"sync/atomic"
	"time"
)

type clockKey struct{}

// clock measures a call's own time.
type clock struct {
	begun  time.Time
	paused atomic.Int64
	// caller is the clock of the call that made this one, if any.
	caller *clock
}

func startClock(ctx context.Context) (context.Context, *clock) {
	caller, _ := ctx.Value(clockKey{}).(*clock)
	c := &clock{begun: time.Now(), caller: caller}
	return context.WithValue(ctx, clockKey{}, c), c
}

func (c *clock) took() time.Duration {
	return max(time.Since(c.begun)-time.Duration(c.paused.Load()), 0)
}

// PauseClock leaves the time until resume is called out of what the call in ctx took.
// It is for middleware that waits for a person.
func PauseClock(ctx context.Context) (resume func()) {
	begun := time.Now()
	return func() {
		for c, _ := ctx.Value(clockKey{}).(*clock); c != nil; c = c.caller {
			c.paused.Add(int64(time.Since(begun)))
		}
	}
}
