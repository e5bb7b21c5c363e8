// Package git is the one way in which cairn runs git. What git knows is asked of git: nothing here
// reads the files in .git, whose form depends on the repository's settings.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/program"
	"github.com/cairn/cairn/tools/sys"
)

// stopWait is how long an interrupted git gets to remove its locks.
const stopWait = 2 * time.Second

// Runner starts git in one folder.
type Runner struct {
	dir string
	// options go before the command's name.
	options []string
	// env is added to cairn's own variables, or with onlyEnv replaces them.
	env     []string
	onlyEnv bool
}

// AsUser runs git as the user would, with their settings, filters and hooks.
func AsUser(dir string) Runner { return Runner{dir: dir} }

// Reading is for a repository that may be anyone's. It turns off the settings by which one could make
// ls-files, ls-tree, cat-file, rev-parse or config start a program.
func Reading(dir string) Runner {
	env := []string{"PATH=" + program.Path(), "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0"}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return Runner{dir: dir, env: env, onlyEnv: true}.Setting("core.fsmonitor=", "safe.directory=*")
}

// Private is for a git directory of cairn's own. It sees no setting, variable or attribute of the user's.
func Private(gitDir string) Runner {
	return Runner{dir: gitDir, onlyEnv: true,
		env: []string{"PATH=" + program.Path(), "GIT_DIR=.", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_FLUSH=1", "LC_ALL=C"}}
}

// With adds variables, each as NAME=value.
func (r Runner) With(env ...string) Runner {
	r.env = slices.Concat(r.env, env)
	return r
}

// Setting overrules git's config, with each setting as name=value.
func (r Runner) Setting(settings ...string) Runner {
	for _, setting := range settings {
		r.options = slices.Concat(r.options, []string{"-c", setting})
	}
	return r
}

// Command prepares a command whose output is to be read as it comes.
func (r Runner) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := program.Command(ctx, "git", slices.Concat(r.options, args)...)
	cmd.Dir = r.dir
	if r.onlyEnv {
		cmd.Env = r.env
		sys.IgnoreTerminal(cmd) // what an interrupted command changed must still be recorded
	} else {
		cmd.Env = append(cmd.Environ(), r.env...)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = stopWait
	return cmd
}

// Feed runs a command on input, and returns what it printed, even if it fails.
func (r Runner) Feed(ctx context.Context, input string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	err := cmd.Run()
	return stdout.String(), failure(args[0], stderr.String(), err)
}

// Output runs a command that takes no input.
func (r Runner) Output(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Line runs a command that prints one line, and returns that without its end.
func (r Runner) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Output(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// Error is the failure of a command.
type Error struct {
	Command string
	// Said is what git wrote about it, if anything.
	Said string

	cause error
}

func (e *Error) Error() string {
	if e.Said == "" {
		return fmt.Sprintf("git %s: %v", e.Command, e.cause)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Said)
}

func (e *Error) Unwrap() error { return e.cause }

func failure(command, stderr string, err error) error {
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a hook may leave a child that holds the output open
		return nil
	}
	return &Error{Command: command, Said: strings.TrimSpace(stderr), cause: err}
}

// exitCode returns 0 for no error, and -1 if git did not get as far as exiting.
func exitCode(err error) int {
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

// Fields splits what a command prints with -z.
func Fields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}
