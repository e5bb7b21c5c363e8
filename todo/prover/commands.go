package prover

import (
	"context"
	"sync"

	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

// Commands knows when commands run in the project. A copy shares its dependencies and build output,
// so a check that fails there while one of them runs may have failed because of it.
type Commands struct {
	mu sync.Mutex // guards all below
	// begun counts the commands, and running those that have not ended.
	begun, running int
	// working is set while the model may start more.
	working bool
	// changed is closed when any of that changes.
	changed chan struct{}
}

// Begin says that a command has begun, and returns what to call when it has ended.
func (c *Commands) Begin() (end func()) {
	c.change(func() {
		c.begun++
		c.running++
	})
	return func() { c.change(func() { c.running-- }) }
}

// SetWorking says whether the model is at work, or has stopped.
func (c *Commands) SetWorking(working bool) { c.change(func() { c.working = working }) }

func (c *Commands) change(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

// counts returns how many commands have begun and ended. None has run between two calls if as many have begun at the second as had ended at the first.
func (c *Commands) counts() (begun, ended int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.begun, c.begun - c.running
}

// awaitQuiet waits until no command runs and, with untilStop, until the model has stopped too.
func (c *Commands) awaitQuiet(ctx context.Context, untilStop bool) error {
	for {
		c.mu.Lock()
		quiet := c.running == 0 && (!untilStop || !c.working)
		if c.changed == nil {
			c.changed = make(chan struct{})
		}
		changed := c.changed
		c.mu.Unlock()
		if quiet {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// steady starts runs between commands. One that fails beside a command is made again, and a third time only when the model has stopped.
func (c *Commands) steady(try proof.Try) proof.Try {
	return func(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
		for tries := 0; ; tries++ {
			if err := c.awaitQuiet(ctx, tries > 1); err != nil {
				return proof.Trial{}, err
			}
			_, endedBefore := c.counts()
			trial, err := try(ctx, check, tree)
			if begun, _ := c.counts(); err != nil || trial.Passed || begun == endedBefore {
				return trial, err
			}
		}
	}
}
