package runner

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
)

// Steering has what the user has typed for a run that is going on, until its next round.
type Steering struct {
	mu      sync.Mutex // guards prompts and interrupt
	prompts []string
	// interrupt ends the wait of a run that has only verdicts left.
	interrupt context.CancelFunc
}

// Add queues a prompt.
func (s *Steering) Add(prompt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompts = append(s.prompts, prompt)
	if s.interrupt != nil {
		s.interrupt()
	}
}

// Len returns how many prompts are queued.
func (s *Steering) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.prompts)
}

// Waiting returns the queued prompts.
func (s *Steering) Waiting() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

// Withdraw takes the last prompt out of the queue, unless the run has had it.
func (s *Steering) Withdraw() (prompt string, waited bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.prompts) - 1
	if last < 0 {
		return "", false
	}
	prompt, s.prompts = s.prompts[last], s.prompts[:last]
	return prompt, true
}

// Take empties the queue.
func (s *Steering) Take() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	prompts := s.prompts
	s.prompts = nil
	return prompts
}

// untilNext returns a context that ends when a prompt is queued.
func (s *Steering) untilNext(ctx context.Context) (context.Context, context.CancelFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, s.interrupt = context.WithCancel(ctx)
	if len(s.prompts) > 0 {
		s.interrupt()
	}
	return ctx, s.interrupt
}

func (s *Steering) deliver(ctx context.Context, run *agent.Run) error {
	for _, prompt := range s.Take() {
		// A hook that blocks one message does not end the work on the others.
		if err := run.Prompt(ctx, agent.Message{Text: prompt}); err != nil {
			run.Emit(agent.Notice(notice.New("Not sent: %s\n%s", prompt, err)))
		}
	}
	return nil
}

func (s *Steering) middleware() agent.Middleware {
	return agent.Middleware{BeforeModel: s.deliver, OnStop: s.deliver}
}
