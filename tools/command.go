package tools

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
	"github.com/cairn/cairn/tools/internal/proc"
	"github.com/cairn/cairn/tools/internal/sandbox"
	"github.com/cairn/cairn/tools/program"
)

const (
	progressEvery = 100 * time.Millisecond
	// maxCommand is under what Linux takes as one argument.
	maxCommand = 128_000
)

// command is a shell command that has been started.
type command struct {
	*proc.Process
	text      string
	out       *output
	sandboxed bool
	readOnly  bool
	// endKnown is set once the model has heard that it ended, if it is a job.
	endKnown atomic.Bool
	// done is closed once the command has ended and its output is all in.
	done chan struct{}
}

func (k *Kit) start(ctx context.Context, args bashArgs) (*command, error) {
	if len(args.Command) > maxCommand {
		return nil, fmt.Errorf("the command is over the limit of %d bytes. Write it to a file and run that", maxCommand)
	}
	if strings.ContainsRune(args.Command, 0) {
		return nil, errors.New(`a command cannot hold a NUL character. Have printf '\0' make one`)
	}
	dir, err := k.resolve(ctx, args.Cwd)
	if err != nil {
		return nil, err
	}
	if !isDir(dir) {
		return nil, fmt.Errorf("cwd %s is not a folder", k.project.Name(dir))
	}
	c := &command{text: args.Command, sandboxed: grant.From(ctx).Sandbox, readOnly: grant.From(ctx).ReadOnly, done: make(chan struct{}),
		out: k.newOutput(ctx, k.limit()-noteRoom)}
	k.secrets.Refresh()
	if args.Background {
		c.out.openLog()
		if c.out.logErr != nil {
			return nil, c.out.logErr
		}
	}
	pipe, err := proc.NewPipe(c.out)
	if err != nil {
		c.out.close()
		return nil, err
	}
	finish := func() {
		pipe.Finish()
		c.out.close()
		close(c.done)
	}
	cmd := program.Command(context.Background(), "bash", "-c", "--", args.Command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(k.environ(), "PWD="+dir), pipe.File, pipe.File
	ended := func() {}
	policy := k.policyFor(grant.From(ctx), args.Background)
	if c.sandboxed {
		k.watcher.launch(grant.From(ctx).Scripts, func() (alive func() bool) {
			if c.Process, err = k.keeper.Start(cmd, policy.Start); err != nil {
				return nil
			}
			return c.Lingers
		})
	} else {
		ended = k.watcher.permit()
		c.Process, err = k.keeper.Start(cmd, policy.Start)
	}
	if err != nil {
		finish()
		return nil, err
	}
	k.mu.Lock()
	k.started = append(slices.DeleteFunc(k.started, hasGone), c.Process)
	k.mu.Unlock()
	go func() {
		<-c.Exited()
		ended()
		finish()
	}()
	return c, nil
}

func hasGone(p *proc.Process) bool { return !p.GroupLives() }

// HasRunningCommand reports whether any command, or a process that one left behind, is still running.
func (k *Kit) HasRunningCommand() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.started = slices.DeleteFunc(k.started, hasGone)
	return len(k.started) > 0
}

func (k *Kit) startReader(cmd *exec.Cmd, confined bool) (*proc.Process, error) {
	cmd.Env = append(k.environ(), cmd.Env...)
	return k.keeper.Start(cmd, k.policyFor(grant.Grant{Sandbox: confined, ReadOnly: true}, true).Start)
}

// sandboxFor returns what a confined command may do in a project. A commit needs the repository's
// git directory, which lies elsewhere in a subfolder or a linked working tree.
func sandboxFor(project files.Project, noNetwork bool) sandbox.Policy {
	writable := append([]string{project.Root}, project.Dirs...)
	if gitDir := files.OuterGitDir(project.Root); gitDir != "" {
		writable = append(writable, gitDir)
	}
	return sandbox.Policy{Writable: writable, Hidden: project.Private, NoNetwork: noNetwork}
}

// policyFor returns what a command may do. Even one that is not sandboxed stays in its copy.
func (k *Kit) policyFor(granted grant.Grant, lasting bool) sandbox.Policy {
	policy := sandbox.Policy{Open: true, Writable: k.sandbox.Writable}
	if granted.Sandbox {
		policy = k.sandbox
		policy.ReadOnly = granted.ReadOnly
	}
	policy.Isolated = granted.Isolated
	if k.config.Copy != nil {
		return k.config.Copy.Confine(policy, lasting)
	}
	return policy
}

// environ is the user's environment, set so that nothing waits for a person.
func (k *Kit) environ() []string {
	env := slices.Concat(proc.Environ([]string{"CDPATH"}), k.config.Env) // cd must go where it was judged to go
	env = append(env, "TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "EDITOR=true", "VISUAL=true",
		"GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "PYTHONUNBUFFERED=1")
	if k.config.Copy != nil {
		env = append(env, k.config.Copy.Env...)
	}
	return env
}

var (
	errTimeout    = errors.New("timed out")
	errBackground = errors.New("sent to the background")
)

// await waits for the command to end, for timeout at most, and reports its output as it comes.
func (c *command) await(ctx context.Context, timeout time.Duration) error {
	deadline, tick := time.NewTimer(timeout), time.NewTicker(progressEvery)
	defer deadline.Stop()
	defer tick.Stop()
	background, _ := ctx.Value(backgroundKey{}).(<-chan struct{})
	for shown := ""; ; {
		select {
		case <-background:
			background = nil
			if c.out.startLog() {
				return errBackground
			}
		case <-c.done:
			return nil
		case <-deadline.C:
			return errTimeout
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
			if run, latest := agent.RunFrom(ctx), c.out.latest(); run != nil && latest != shown {
				shown = latest
				run.Emit(agent.ProgressEvent{ID: agent.CallID(ctx), Text: latest})
			}
		}
	}
}

// stop ends the command and all that it started.
func (c *command) stop() {
	c.Kill()
	select {
	case <-c.done:
	case <-time.After(time.Second): // stuck in the kernel, or running as another user
	}
}

func (c *command) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}
