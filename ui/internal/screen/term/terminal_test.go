package term

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/creack/pty"
)

// crasher dies as soon as it has the terminal.
type crasher struct{ die func() }

func (c crasher) Init() tea.Cmd                       { c.die(); return nil }
func (c crasher) Update(tea.Msg) (tea.Model, tea.Cmd) { return c, nil }
func (crasher) View() string                          { return "" }
func (crasher) Caret() (x, y int)                     { return 0, 0 }

func TestACrashRestoresTheTerminal(t *testing.T) {
	terminal := New(os.Stdin, os.Stdout)
	boom := func() { panic("boom") }
	deaths := map[string]func(){
		"in the model":           boom,
		"in its background work": func() { terminal.Go(boom) },
		"in any other goroutine": func() { go boom() },
		"by kill -9":             func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) },
	}
	if die := deaths[os.Getenv("DEATH")]; die != nil {
		t.Fatal(terminal.Run(crasher{die}))
	}
	for death := range deaths {
		t.Run(death, func(t *testing.T) {
			// The shell keeps the terminal open until it has left raw mode.
			cmd := exec.Command("sh", "-c", `"$0" -test.run '^TestACrashRestoresTheTerminal$'; until stty -a | grep -q ' icanon'; do :; done; sleep 0.2`, os.Args[0])
			cmd.Env = append(os.Environ(), "DEATH="+death)
			screen, err := pty.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			output, _ := io.ReadAll(screen) // a pty ends in an error
			_, _ = cmd.Wait(), screen.Close()
			_, after, restored := strings.Cut(string(output), leaveModes)
			if !restored || strings.Contains(after, "boom") == (death == "by kill -9") {
				t.Errorf("got %q", output)
			}
		})
	}
}

// stopWhileStartingPrograms stops its own job again and again, until it is killed.
func stopWhileStartingPrograms(t *testing.T) {
	start := func() {
		cmd := exec.Command("true")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		_ = cmd.Run()
	}
	start() // Go probes the kernel at its first start, which in cairn is the guard's
	go func() {
		for {
			start()
		}
	}()
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	for {
		if err := stopJob(); err != nil {
			t.Fatal(err)
		}
		<-resumed
	}
}

func TestTheShellSeesAStopThatComesWhileAProgramStarts(t *testing.T) {
	if os.Getenv("STOPPING") != "" {
		stopWhileStartingPrograms(t)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	job := exec.CommandContext(ctx, os.Args[0], "-test.run", "^"+t.Name()+"$")
	job.Env = append(os.Environ(), "STOPPING=1")
	job.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		cancel()
		_ = job.Wait()
	}()
	for stop := range 2000 {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(job.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
			t.Fatalf("stop %d was never reported: %v, %v", stop, status, err)
		}
		if err := syscall.Kill(-job.Process.Pid, syscall.SIGCONT); err != nil {
			t.Fatal(err)
		}
	}
}
