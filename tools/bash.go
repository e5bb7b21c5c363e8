package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = 24 * time.Hour
	titleWidth     = 200
)

type bashArgs struct {
	Command     string  `json:"command"`
	Cwd         string  `json:"cwd,omitempty"`
	Timeout     float64 `json:"timeout,omitempty" jsonschema:"Seconds, default 120"`
	Background  bool    `json:"background,omitempty" jsonschema:"Return at once, as a job"`
	Unsandboxed bool    `json:"unsandboxed,omitempty" jsonschema:"Ask the user to lift the sandbox, once it has blocked this"`
}

func (k *Kit) bashTool() agent.Tool {
	tool := agent.NewTool("bash", "Run a command in a fresh shell at the project root, with no input or terminal. Use it to move or delete files, but not to read or edit them.", k.bash)
	tool.Spellings = k.bashSpellings()
	return declare(tool, func(args bashArgs) agent.Effects {
		return agent.Effects{Action: agent.Runs, Command: args.Command, Path: args.Cwd, Unsandboxed: args.Unsandboxed}
	})
}

// Shell runs a command that the user typed: unasked, outside the sandbox, and until it ends or ctx does.
func (k *Kit) Shell(ctx context.Context, command string) agent.Result {
	result, err := k.bash(ctx, bashArgs{Command: command, Timeout: maxTimeout.Seconds()})
	if err != nil {
		result.Output, result.Failed = "Error: "+err.Error(), true
	}
	return result
}

func (k *Kit) bash(ctx context.Context, args bashArgs) (agent.Result, error) {
	result := agent.Refusef("the command did not start")
	result.Title = clip.Line(args.Command, titleWidth)
	if strings.TrimSpace(args.Command) == "" {
		return result, errors.New("the command is empty")
	}
	c, err := k.start(ctx, args)
	if err != nil {
		return result, err
	}
	if args.Background {
		return k.makeJob(c, result, "Started"), nil
	}
	timeout, timeoutRemark := readTimeout(args.Timeout)
	code, remark := 0, ""
	switch err := c.await(ctx, timeout); {
	case err == nil || !c.Running():
		<-c.done
		code = c.Wait()
		if code != 0 {
			remark = fmt.Sprintf("[exit code %d]", code)
		}
	case errors.Is(err, errBackground):
		return k.makeJob(c, result, "The user sent this to the background, as"), nil
	case errors.Is(err, errTimeout):
		c.stop()
		code, remark = 124, fmt.Sprintf("[Timed out after %g s, and was stopped. Raise timeout, or set background]", timeout.Seconds())
	default:
		c.stop()
		code, remark = 130, "[Interrupted, and was stopped]"
	}
	result.Output = k.report(c, remark+timeoutRemark)
	result.Failed = code != 0
	result.Metadata = map[string]any{"exit": code}
	if note := k.TakeBackPlanted(); note != "" {
		result.Output += "\n[" + note + " If the change is needed, make it with edit or unsandboxed, which ask the user]"
		if run := agent.RunFrom(ctx); run != nil {
			run.Emit(agent.NoticeEvent{Text: note})
		}
	}
	return result, nil
}

// readTimeout takes a number that is too large for seconds as milliseconds, and says how it read one that could be either.
func readTimeout(n float64) (timeout time.Duration, remark string) {
	const doubtful = 10_000
	switch {
	case n > maxTimeout.Seconds():
		timeout = seconds(n / 1000)
		return timeout, fmt.Sprintf("\n[timeout is in seconds. %.0f was read as milliseconds: %v]", n, timeout)
	case n >= doubtful && n < maxTimeout.Seconds():
		return seconds(n), fmt.Sprintf("\n[timeout is in seconds, so it was %v]", seconds(n))
	}
	return seconds(n), ""
}

func seconds(n float64) time.Duration {
	if n <= 0 {
		return defaultTimeout
	}
	return time.Duration(min(n, maxTimeout.Seconds()) * float64(time.Second))
}

// report returns a command's new output, and then remark.
func (k *Kit) report(c *command, remark string) string {
	text := strings.TrimRight(c.out.take(k.limit()-noteRoom), "\n")
	if strings.ContainsRune(text, utf8.RuneError) {
		remark += "\n[Some of the output is not UTF-8. If it is GBK, pipe it through: iconv -f gbk]"
	}
	if c.readOnly {
		remark += "\n[In plan mode this ran with the project read-only]"
	} else if c.sandboxed && k.looksBlocked(text, c.ended() && c.Wait() != 0) {
		limits := "writes outside the project, and reading keys"
		if k.config.NoNetwork {
			limits = "the network, " + limits
		}
		remark += "\n[This ran in the sandbox, which blocks " + limits + ". If that is the cause and it is needed, run it again with unsandboxed]"
	}
	return cmp.Or(strings.Trim(text+"\n"+strings.TrimPrefix(remark, "\n"), "\n"), "(no output)")
}

// looksBlocked reports whether the sandbox may be to blame. The kernel does not say, so this goes
// by the words of the errors that it causes. A failure with no words might be anything.
func (k *Kit) looksBlocked(text string, failed bool) bool {
	signs := []string{"permission denied", "not permitted", "eacces", "eperm", "permissionerror", "cross-device link", "权限不够", "不允许的操作"}
	if k.config.NoNetwork && failed {
		return true
	}
	if k.config.NoNetwork {
		signs = append(signs, "unreachable", "resolve", "resolution", "网络不可达")
	}
	text = strings.ToLower(text)
	return failed && text == "" || slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}
