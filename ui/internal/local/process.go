package local

import (
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
)

const (
	keptOutput = 8 << 10
	lastLines  = 6
)

var downloadBar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Downloading (\S+) [^\r\n%]*?(\d+)%`) })

var colour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`) })

// process is one life of llama-server.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}

	mu   sync.Mutex
	tail []byte
}

// launch gives the server a terminal of its own. It shows a download's progress only on one,
// and the hang-up ends it however cairn ends, even by kill -9.
func launch(cmd *exec.Cmd) (*process, error) {
	terminal, err := pty.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", serverName, err)
	}
	p, drained := &process{cmd: cmd, exited: make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(p, terminal) // a terminal ends with an error
	}()
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the state says it all
		select {
		case <-drained:
		case <-time.After(time.Second): // a child of its own still holds the terminal
		}
		_ = terminal.Close()
	}()
	return p, nil
}

func (p *process) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tail = append(p.tail, output...)
	p.tail = p.tail[max(0, len(p.tail)-keptOutput):]
	return len(output), nil
}

func (p *process) lines() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := strings.Split(colour().ReplaceAllString(strings.ReplaceAll(string(p.tail), "\r", "\n"), ""), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// download says how far the latest one has got, in tenths, or returns "".
func (p *process) download() string {
	for _, line := range slices.Backward(p.lines()) {
		if bar := downloadBar().FindStringSubmatch(line); bar != nil {
			percent, _ := strconv.Atoi(bar[2])
			return fmt.Sprintf("Downloading %s: %d%%", bar[1], percent/10*10)
		}
	}
	return ""
}

// lastWords is for a process that has exited.
func (p *process) lastWords() error {
	lines := slices.DeleteFunc(p.lines(), downloadBar().MatchString)
	lines = lines[max(0, len(lines)-lastLines):]
	return fmt.Errorf("%s stopped (%v)%s", serverName, p.cmd.ProcessState, strings.Join(slices.Insert(lines, 0, ""), "\n  "))
}
