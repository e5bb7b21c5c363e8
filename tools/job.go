package tools

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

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
	ID    int     `json:"id"`
	Wait  float64 `json:"wait,omitempty" jsonschema:"Seconds to wait for its end"`
	Until string  `json:"until,omitempty" jsonschema:"Or for this output"`
	Stop  bool    `json:"stop,omitempty"`
}

func (k *Kit) jobTool() agent.Tool {
	tool := agent.NewTool("job", "Get a background job's new output and state, or stop it.", k.job)
	tool.Spellings = jobSpellings()
	// While the model waits for a job, what changes is that command's.
	return declare(tool, func(args jobArgs) agent.Effects {
		if c, err := k.findJob(args.ID); err == nil && !c.ended() && (args.Wait > 0 || args.Until != "" || args.Stop) {
			return agent.Effects{Action: agent.Harmless, Command: c.text}
		}
		return agent.Effects{Action: agent.Harmless}
	})
}

func (k *Kit) job(ctx context.Context, args jobArgs) (agent.Result, error) {
	c, err := k.findJob(args.ID)
	if err != nil {
		return agent.Result{}, err
	}
	state := "is still running"
	// However a wait ends, the state is reported.
	if args.Until != "" && !c.awaitOutput(ctx, args.Until, seconds(args.Wait)) {
		state += ", and has not printed that"
	} else if args.Until == "" && args.Wait > 0 {
		_ = c.await(ctx, seconds(args.Wait))
	}
	if args.Stop {
		c.endKnown.Store(true)
		c.stop()
	}
	result := agent.Result{Title: fmt.Sprintf("%d: %s", args.ID, clip.Line(c.text, titleWidth)), Metadata: map[string]any{"job": args.ID}}
	if c.ended() {
		c.endKnown.Store(true)
		state, result.Metadata["exit"] = fmt.Sprint("ended with exit code ", c.Wait()), c.Wait()
		result.Failed = c.Wait() != 0 && !args.Stop
		if args.Stop {
			state = "is stopped"
		}
	}
	result.Output = k.report(c, fmt.Sprintf("[Job %d %s]", args.ID, state))
	return result, nil
}

// awaitOutput waits until output that has not been reported holds wanted, as text or as a pattern.
func (c *command) awaitOutput(ctx context.Context, wanted string, timeout time.Duration) (found bool) {
	const longestLine = 4096
	log, err := os.Open(c.out.log.Name())
	if err != nil {
		return false
	}
	defer log.Close()                             //nolint:errcheck // only read
	pattern, _ := regexp.Compile("(?m)" + wanted) // what is no pattern is only text
	_, _ = log.Seek(c.out.reported(), io.SeekStart)
	deadline, text := time.Now().Add(timeout), ""
	for ctx.Err() == nil {
		ended := c.ended()
		more, _ := io.ReadAll(io.LimitReader(log, 1<<20))
		text = text[max(0, len(text)-longestLine):] + string(more)
		switch all := text + c.out.unfinished(); {
		case strings.Contains(all, wanted), pattern != nil && pattern.MatchString(all):
			return true
		case ended && len(more) == 0, time.Now().After(deadline):
			return false
		case len(more) == 0:
			_ = c.await(ctx, progressEvery+time.Millisecond)
		}
	}
	return false
}

// Jobs lists the background commands, oldest first.
func (k *Kit) Jobs() []Job {
	k.mu.Lock()
	defer k.mu.Unlock()
	jobs := make([]Job, len(k.jobs))
	for i, c := range k.jobs {
		jobs[i] = c.asJob(i + 1)
	}
	return jobs
}

func (c *command) asJob(id int) Job {
	job := Job{ID: id, Command: c.text, Log: c.out.log.Name(), Running: !c.ended()}
	if !job.Running {
		job.Exit = c.Wait()
	}
	return job
}

// Stop ends a job and all that it started.
func (k *Kit) Stop(id int) error {
	c, err := k.findJob(id)
	if err == nil {
		c.stop()
	}
	return err
}

// TakeJobNews describes, for a model, the jobs that have ended without its knowing. Each is told once.
func (k *Kit) TakeJobNews() string {
	var news []string
	for _, job := range k.Jobs() {
		if c, _ := k.findJob(job.ID); !job.Running && !c.endKnown.Swap(true) {
			news = append(news, fmt.Sprintf("Job %d (%s) ended with exit code %d.\n%s", job.ID, clip.Line(job.Command, titleWidth), job.Exit, c.out.latest()))
		}
	}
	return strings.TrimSpace(strings.Join(news, "\n\n"))
}

type backgroundKey struct{}

// BackgroundOn returns a context in which a running command becomes a job once signal is closed.
func BackgroundOn(ctx context.Context, signal <-chan struct{}) context.Context {
	return context.WithValue(ctx, backgroundKey{}, signal)
}

// makeJob makes c a job, and returns the result that says so.
func (k *Kit) makeJob(c *command, result agent.Result, news string) agent.Result {
	k.mu.Lock()
	k.jobs = append(k.jobs, c)
	id := len(k.jobs)
	k.mu.Unlock()
	if k.config.JobEnded != nil {
		go func() {
			<-c.done
			k.config.JobEnded(c.asJob(id))
		}()
	}
	log := c.out.log.Name()
	result.Failed = false
	result.Output = fmt.Sprintf("%s job %d, which logs to %s\nUse the job tool to read, wait for or stop it. You are told if it ends. It ends when cairn does.", news, id, log)
	result.Metadata = map[string]any{"job": id, "log": log}
	return result
}

func (k *Kit) findJob(id int) (*command, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if id < 1 || id > len(k.jobs) {
		return nil, fmt.Errorf("there is no job %d. Since it was last started, cairn has run %s", id, count(len(k.jobs), "job", "jobs"))
	}
	return k.jobs[id-1], nil
}
