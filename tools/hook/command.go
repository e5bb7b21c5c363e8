package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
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
)

// Command returns a [Hook.Run] that runs a shell command in dir, with the input as JSON on stdin.
// Exit 0 gives its stdout, and exit 2 blocks with its stderr as the reason. A timeout of zero is
// a minute. hideEnv, which may be nil, names the variables that it must not inherit.
func Command(dir, command string, timeout time.Duration, hideEnv func() []string) func(context.Context, Input) (string, error) {
	timeout = cmp.Or(timeout, defaultTimeout)
	return func(ctx context.Context, input Input) (string, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v", timeout))
		defer cancel()
		input.Cwd = cmp.Or(dir, input.Cwd)
		stdin, err := encode(input)
		if err != nil {
			return "", err
		}
		var hidden []string
		if hideEnv != nil {
			hidden = hideEnv()
		}
		cmd := program.Command(context.Background(), "bash", "-c", "--", command)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = dir, proc.Environ(hidden), bytes.NewReader(stdin), 100*time.Millisecond
		var stdout, stderr head
		code, err := run(ctx, cmd, &stdout, &stderr)
		switch name := clip.Line(command, 80); {
		case err != nil:
			return "", fmt.Errorf("`%s`: %w", name, err)
		case code == blockingCode:
			return "", Blocked(stderr.String())
		case code != 0:
			return "", fmt.Errorf("`%s` exited with code %d. %s", name, code, stderr.String())
		}
		return stdout.String(), nil
	}
}

// encode escapes no more than JSON must, however the model spelled its arguments, so that a
// script can look for > or for Chinese with grep.
func encode(input Input) ([]byte, error) {
	plain := func(value any) ([]byte, error) {
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(value)
		return out.Bytes(), err
	}
	var args any
	decoder := json.NewDecoder(bytes.NewReader(input.ToolInput))
	if decoder.UseNumber(); decoder.Decode(&args) == nil {
		input.ToolInput, _ = plain(args) // it came as JSON
	}
	return plain(input)
}

func run(ctx context.Context, cmd *exec.Cmd, stdout, stderr *head) (code int, err error) {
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
	process, err := proc.Start(cmd)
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
