package prove

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/cairn/cairn/todo"
)

// maxEvent is far above an event's size, though it holds the agent's last message.
const maxEvent = 16 << 20

// Event is what Claude Code and Codex give a Stop hook.
type Event struct {
	Folder string `json:"cwd"`
	// Objected is set if the agent has been sent back by a hook already.
	Objected bool `json:"stop_hook_active"`
}

// ReadEvent reads one event, and does not wait for its stream to close.
func ReadEvent(in io.Reader) (e Event, err error) {
	if err := json.NewDecoder(io.LimitReader(in, maxEvent)).Decode(&e); err != nil {
		return e, fmt.Errorf("--hook needs a Stop event as JSON on stdin: %w", err)
	}
	return e, nil
}

// Object returns what to tell an agent that wants to stop, or "" if it may. One that has changed nothing may.
func (j *Job) Object(ctx context.Context, acceptTestChanges bool) (string, error) {
	for _, c := range j.Changes {
		if loaded, err := j.load(ctx, c); err != nil {
			return "", err
		} else if len(loaded.Changes) == 0 {
			continue
		}
		r, err := j.Judge(ctx, c)
		if err != nil {
			return "", err
		}
		if objection := r.objection(); objection != "" && (r.Proof != todo.Doubtful || !acceptTestChanges) {
			return objection, nil
		}
	}
	return "", nil
}

func (r Result) objection() string {
	const outputKept = 4000
	switch {
	case !r.Verified:
		return fmt.Sprintf("`%s` fails in a copy of the project, which has no network. Fix that, or tell the user why it fails.\n%s",
			r.Check, r.Output[max(0, len(r.Output)-outputKept):])
	case r.Proof == todo.Doubtful:
		return fmt.Sprintf("`%s` passes, but %s. Put the tests back and fix the code, or tell the user why they had to change.", r.Check, r.Why)
	case r.Reason == todo.Shallow:
		return fmt.Sprintf("`%s` passes, but %s, that is, returning nothing at once. Write a test that checks what the new code does.", r.Check, r.Why)
	}
	return ""
}
