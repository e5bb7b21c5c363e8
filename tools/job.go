package tools

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
)

// Job is a command that was started in the background.
type Job struct {
	ID      int
	Command string
	// Log is the file that its output goes to.
	Log     string
	Running bool
	// Exit is its exit code, once it is no longer running.
	Exit int
}

type jobArgs struct {
	ID   int     `json:"id"`
	Wait float64 `json:"wait,omitempty" jsonschema:"Seconds to wait for its end"`
	Stop bool    `json:"stop,omitempty"`
}

func (k *Kit) jobTool() agent.Tool {
	tool := agent.NewTool("job", "Get a background job's new output and state, or stop it.", k.job)
	tool.Spellings = jobSpellings()
	return tool.WithoutEffects()
}

func (k *Kit) job(ctx context.Context, args jobArgs) (agent.Result, error) {
	c, err := k.findJob(args.ID)
	if err != nil {
		return agent.Result{}, err
	}
	if args.Wait > 0 {
		_ = c.await(ctx, seconds(args.Wait)) // however the wait ends, the state is reported
	}
	if args.Stop {
		c.stop()
	}
	result := agent.Result{Title: fmt.Sprintf("%d: %s", args.ID, clip.Line(c.text, titleWidth)), Metadata: map[string]any{"job": args.ID}}
	state := "is still running"
	if c.ended() {
		state, result.Metadata["exit"] = fmt.Sprint("ended with exit code ", c.Wait()), c.Wait()
		if result.Failed = c.Wait() != 0 && !args.Stop; args.Stop {
			state = "is stopped"
		}
	}
	result.Output = k.report(c, fmt.Sprintf("[Job %d %s]", args.ID, state))
	return result, nil
}

// Jobs lists the background commands, oldest first.
func (k *Kit) Jobs() []Job {
	k.mu.Lock()
	defer k.mu.Unlock()
	jobs := make([]Job, len(k.jobs))
	for i, c := range k.jobs {
		if jobs[i] = (Job{ID: i + 1, Command: c.text, Log: c.out.log.Name(), Running: !c.ended()}); !jobs[i].Running {
			jobs[i].Exit = c.Wait()
		}
	}
	return jobs
}

// Stop ends a job and all that it started.
func (k *Kit) Stop(id int) error {
	c, err := k.findJob(id)
	if err == nil {
		c.stop()
	}
	return err
}

func (k *Kit) addJob(c *command) (id int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.jobs = append(k.jobs, c)
	return len(k.jobs)
}

func (k *Kit) findJob(id int) (*command, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if id < 1 || id > len(k.jobs) {
		return nil, fmt.Errorf("there is no job %d. Since it was last started, cairn has run %s", id, count(len(k.jobs), "job", "jobs"))
	}
	return k.jobs[id-1], nil
}
