package headless

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/cairn/cairn/ui/internal/textfile"
)

const (
	maxStdin    = 8 << 20
	silenceWait = 3 * time.Second
)

// JoinStdin adds piped text to prompt. It waits for a pipe to close. A socket that has sent nothing
// after three seconds is taken for one that a parent left open, unless it is the only prompt there is.
func JoinStdin(ctx context.Context, prompt string, stdin *os.File, stderr io.Writer) (string, error) {
	var piped string
	var err error
	begun, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		limited := &io.LimitedReader{R: stdin, N: maxStdin + 1}
		buffered := bufio.NewReader(limited)
		if _, empty := buffered.Peek(1); empty != nil {
			return
		}
		close(begun)
		piped, err = textfile.Decode(buffered)
		if limited.N == 0 {
			err = fmt.Errorf("it is over %d MB: save it to a file and name that in the prompt", maxStdin>>20)
		}
	}()
	for patience := time.After(silenceWait); ; {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-ended:
			if err != nil {
				return "", fmt.Errorf("stdin: %w", err)
			}
			if prompt == "" || strings.TrimSpace(piped) == "" {
				return prompt + strings.TrimLeft(piped, " \r\n"), nil
			}
			return prompt + "\n\n" + piped, nil
		case <-patience:
		}
		select {
		case <-begun:
		default:
			if info, _ := stdin.Stat(); prompt != "" && info != nil && info.Mode()&os.ModeSocket != 0 {
				fmt.Fprintln(stderr, "Nothing came on stdin in three seconds, so cairn goes on without it. Add </dev/null to skip the wait.")
				return prompt, nil
			}
		}
		fmt.Fprintln(stderr, "Waiting for stdin to end.")
	}
}
