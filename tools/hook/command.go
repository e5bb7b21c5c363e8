package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/proc"
	"github.com/cairn/cairn/tools/program"
)

const (
	defaultTimeout = time.Minute
	maxOutput      = 30_000
	blockingCode   = 2
	// A shell exits with these when it may not run a program, or finds none.
	notExecutableCode, notFoundCode = 126, 127
)

// Shell runs the commands of hooks. Close it when done.
type Shell struct {
	Dir string
	// Env has more variables, as NAME=VALUE.
	Env []string
	// Start, if set, is how a command is started.
	Start  func(*exec.Cmd) error
	keeper proc.Keeper
}

// Close ends whatever the hooks have left running.
func (s *Shell) Close() { s.keeper.Close() }

// Command returns a [Hook.Run] that runs a shell command, with the input as JSON on stdin. Exit 0
// gives its stdout, and exit 2 blocks with its stderr as the reason. A timeout of zero is a minute.
func (s *Shell) Command(command string, timeout time.Duration) func(context.Context, Input) (string, error) {
	timeout = cmp.Or(timeout, defaultTimeout)
	return func(ctx context.Context, input Input) (string, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v", timeout))
		defer cancel()
		input.Cwd = cmp.Or(s.Dir, input.Cwd)
		stdin, err := encode(input)
		if err != nil {
			return "", err
		}
		cmd := program.Command(context.Background(), "bash", "-c", "--", command)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = s.Dir, append(os.Environ(), s.Env...), bytes.NewReader(stdin), 100*time.Millisecond
		cmd.Env = append(cmd.Env, "CAIRN_PROJECT_DIR="+input.Cwd, "CLAUDE_PROJECT_DIR="+input.Cwd)
		if input.Event == SessionStart && input.remark != nil {
			defer watchEnvFile(cmd, input.remark)()
		}
		var stdout, stderr head
		code, err := s.run(ctx, cmd, &stdout, &stderr)
		a, _, _ := parseAnswer(stdout.String())
		switch name := clip.Line(command, 80); {
		case err != nil:
			return "", fmt.Errorf("`%s`: %w", name, err)
		case code != 0 && (a.verdict() == "deny" || a.verdict() == "block"):
			return "", Blocked(cmp.Or(a.PermissionDecisionReason, a.Reason, stderr.String()))
		case code == blockingCode:
			return "", Blocked(cmp.Or(stderr.String(), stdout.String()))
		case code != 0:
			return "", exitError{code, name, stderr.String()}
		}
		return stdout.String(), nil
	}
}

// exitError is the failure of a command that ran to its end.
type exitError struct {
	code            int
	command, stderr string
}

func (e exitError) Error() string {
	return fmt.Sprintf("`%s` exited with code %d. %s", e.command, e.code, e.stderr)
}

// cannotRun reports whether a hook failed for want of its program, so that no later try would do better.
func cannotRun(err error) bool {
	exit, _ := errors.AsType[exitError](err)
	return exit.code == notExecutableCode || exit.code == notFoundCode
}

// watchEnvFile gives a command the file in which Claude Code's hooks leave variables for later
// commands. cairn does not pass those on, and done says so if there are any.
func watchEnvFile(cmd *exec.Cmd, remark func(string)) (done func()) {
	file, err := os.CreateTemp("", "cairn-env-")
	if err != nil {
		return func() {}
	}
	cmd.Env = append(cmd.Env, "CLAUDE_ENV_FILE="+file.Name())
	return func() {
		if info, err := file.Stat(); err == nil && info.Size() > 0 {
			remark("A hook set variables in CLAUDE_ENV_FILE, which cairn's commands do not get. Set them before you start cairn.")
		}
		_, _ = file.Close(), os.Remove(file.Name())
	}
}

// encode escapes no more than JSON must, however the model spelled its arguments, so that a
// script can look for > or for Chinese with grep.
func encode(input Input) ([]byte, error) {
	if args := decodeArgs(input.ToolInput); args != nil {
		input.ToolInput, _ = plainJSON(args) // it came as JSON
	}
	data, err := plainJSON(input)
	if err == nil && input.extra != nil {
		fields := decodeArgs(data)
		maps.Copy(fields, input.extra)
		data, err = plainJSON(fields)
	}
	return append(data, '\n'), err
}

func plainJSON(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

func (s *Shell) run(ctx context.Context, cmd *exec.Cmd, stdout, stderr *head) (code int, err error) {
	outPipe, err := proc.NewPipe(stdout)
	if err != nil {
		return 0, err
	}
	defer outPipe.Finish()
	errPipe, err := proc.NewPipe(stderr)
	if err != nil {
		return 0, err
	}
	defer errPipe.Finish()
	cmd.Stdout, cmd.Stderr = outPipe.File, errPipe.File
	start := s.Start
	if start == nil {
		start = (*exec.Cmd).Start
	}
	process, err := s.keeper.Start(cmd, start)
	if err != nil {
		return 0, err
	}
	select {
	case <-process.Exited():
		return process.Wait(), nil
	case <-ctx.Done():
		process.Kill()
		return 0, context.Cause(ctx)
	}
}

// head keeps the start of a stream.
type head struct{ kept []byte }

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), maxOutput+1-len(h.kept))]...)
	return len(p), nil
}

func (h *head) String() string {
	text := strings.TrimSpace(clip.Valid(clip.Head(string(h.kept), maxOutput)))
	if len(h.kept) > maxOutput {
		text += "\n[The rest of the hook's output is left out]"
	}
	return text
}
