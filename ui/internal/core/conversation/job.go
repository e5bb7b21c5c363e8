package conversation

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cairn/cairn/ui/internal/core/protocol"
)

// ErrBusy means that a request must wait for the job to end.
var ErrBusy = errors.New("a run is going on")

// closeWait is how long a stopped job gets to store its results when the conversation closes.
const closeWait = 3 * time.Second

// job is the one run, compaction or command of the user's that is going on.
type job struct {
	stop  context.CancelFunc
	ended chan struct{}
}

// start does work in the background, between a Busy and an Idle event.
func (c *Conversation) start(work func(context.Context)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.startLocked(work)
}

func (c *Conversation) startLocked(work func(context.Context)) error {
	if c.job != nil {
		return ErrBusy
	}
	ctx, stop := context.WithCancel(context.Background())
	j := &job{stop: stop, ended: make(chan struct{})}
	c.job = j
	go func() {
		defer close(j.ended)
		defer stop()
		c.front.emit(protocol.Busy{})
		work(ctx)
		for !c.endJob(ctx) {
			c.run(ctx, strings.Join(c.takeSteering(), "\n\n"))
		}
	}()
	return nil
}

// endJob reports false, and leaves the job going, if a prompt came too late to steer it.
func (c *Conversation) endJob(ctx context.Context) bool {
	c.front.emitting.Lock() // so that the next job's Busy cannot come before this one's Idle
	defer c.front.emitting.Unlock()
	c.mu.Lock()
	if len(c.steering) > 0 && ctx.Err() == nil {
		c.mu.Unlock()
		return false
	}
	idle := protocol.Idle{Unsent: strings.Join(c.steering, "\n\n")}
	c.job, c.steering = nil, nil
	c.mu.Unlock()
	if c.front.listener != nil {
		c.front.listener(idle)
	}
	return true
}

func (c *Conversation) currentJob() *job {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.job
}

// Busy reports whether a job is going on.
func (c *Conversation) Busy() bool { return c.currentJob() != nil }

// Interrupt stops the job, if there is one, and returns at once.
func (c *Conversation) Interrupt() {
	if j := c.currentJob(); j != nil {
		j.stop()
	}
}

// Wait returns once the job has ended, and its Idle has been heard.
func (c *Conversation) Wait() {
	if j := c.currentJob(); j != nil {
		<-j.ended
	}
	c.front.emitting.Lock()
	defer c.front.emitting.Unlock()
}

func (c *Conversation) abandon() {
	j := c.currentJob()
	if j == nil {
		return
	}
	j.stop()
	select {
	case <-j.ended:
	case <-time.After(closeWait):
	}
}
