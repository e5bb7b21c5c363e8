package conversation

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/runner"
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

// Send starts a run with prompt, or steers the job that is going on. A prompt that names a skill or
// a command, as in "/review a.go", stands for that one's text. One with attachments cannot steer.
func (c *Conversation) Send(prompt runner.Prompt) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.model == nil:
		return ErrNoModel
	case c.job != nil && len(prompt.Images)+len(prompt.Attachments) == 0:
		c.Steering.Add(prompt.Text)
		return nil
	}
	return c.startLocked(func(ctx context.Context) { c.run(ctx, prompt) })
}

// run works on prompt. Its last event is a Done.
func (c *Conversation) run(ctx context.Context, prompt runner.Prompt) {
	prompt.Attempts = c.takeAttempts()
	c.User.Emit(runner.Run(ctx, c.Shared, c.Settings(), prompt))
}

// takeAttempts returns how many attempts this prompt gets. Later ones are worked on once.
func (c *Conversation) takeAttempts() (attempts int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cfg.Check != "" && c.Workspace.Gate.Mode() != permit.Plan {
		attempts, c.cfg.Attempts = c.cfg.Attempts, 0
	}
	return attempts
}

// Start does work in the background, between a Busy and an Idle event.
func (c *Conversation) Start(work func(context.Context)) error {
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
		c.User.Emit(protocol.Busy{})
		work(ctx)
		for !c.endJob(ctx) {
			if late := c.Steering.Take(); len(late) > 0 { // it may just have been withdrawn
				c.run(ctx, runner.Prompt{Text: strings.Join(late, "\n\n")})
			}
		}
	}()
	return nil
}

// endJob reports false, and leaves the job going, if a prompt came too late to steer it.
func (c *Conversation) endJob(ctx context.Context) (ended bool) {
	c.User.EmitFrom(func() agent.Event { // so that the next job's Busy cannot come before this one's Idle
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.Steering.Len() > 0 && ctx.Err() == nil {
			return nil
		}
		c.job, ended = nil, true
		return protocol.Idle{Unsent: strings.Join(c.Steering.Take(), "\n\n")}
	})
	return ended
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
	c.User.EmitFrom(func() agent.Event { return nil })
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
