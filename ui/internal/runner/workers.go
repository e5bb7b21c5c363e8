package runner

import (
	"errors"
	"sync"

	"github.com/cairn/cairn/todo/parallel"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/record"
)

// Workers are a conversation's subagents that work in copies of the project, as the user deals with them.
type Workers struct {
	team   parallel.Team
	places config.Places
	// steering has that of each worker, and lastTries for each step the work that was last not merged.
	steering, lastTries sync.Map

	mu sync.Mutex // guards handedOut. Take it before that one's.
	// handedOut takes the steps that the user hands out during a run. It is nil between runs.
	handedOut *handedOut
}

// List returns all that the conversation has had since it was opened, oldest first.
func (w *Workers) List() []parallel.Status { return w.team.Pool.List() }

func (w *Workers) active(id parallel.WorkerID) (*parallel.Worker, error) {
	found, err := w.team.Pool.Find(id)
	if err == nil && !found.Status().Active() {
		err = errors.New("that subagent has ended")
	}
	return found, err
}

// Stop stops one worker, whose work is then not merged. The others go on.
func (w *Workers) Stop(id parallel.WorkerID) error {
	found, err := w.active(id)
	if err == nil {
		found.Stop()
	}
	return err
}

// Steer gives one worker a message, which it sees in its next round.
func (w *Workers) Steer(id parallel.WorkerID, prompt string) error {
	_, err := w.active(id)
	if err == nil {
		w.steeringOf(id).Add(prompt)
	}
	return err
}

func (w *Workers) steeringOf(id parallel.WorkerID) *Steering {
	steering, _ := w.steering.LoadOrStore(id, &Steering{})
	return steering.(*Steering)
}

// Read opens a worker's conversation as it is so far, to be replayed. Close it when done.
func (w *Workers) Read(id parallel.WorkerID) (*record.Record, error) {
	found, err := w.team.Pool.Find(id)
	if err != nil {
		return nil, err
	}
	if found.Status().Conversation == "" {
		return nil, errors.New("that subagent has not begun")
	}
	return record.Read(w.places, found.Status().Conversation)
}
