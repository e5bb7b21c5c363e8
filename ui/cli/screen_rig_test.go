package cli_test

import (
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

const (
	enter, tab, esc, shiftTab = "\r", "\t", "\x1b", "\x1b[Z"
	up, down, right, pageUp   = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[5~"
	ctrlC, ctrlD, ctrlG       = "\x03", "\x04", "\x07"
	ctrlL, ctrlR, ctrlT       = "\x0c", "\x12", "\x14"
	ctrlV, ctrlX, left        = "\x16", "\x18", "\x1b[D"
	ctrlU, ctrlZ              = "\x15", "\x1a"
	// What the screen shows when it is idle, and when an approval has the keys.
	idle, asking = "tab panes", "y yes"
)

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// screen is cairn in a pty, behind a terminal emulator that answers no queries.
type screen struct {
	t     testing.TB
	cmd   *exec.Cmd
	pty   *os.File
	ended chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
}

// open starts cairn at 80x24 and waits for the screen.
func (r *rig) open(args ...string) *screen {
	r.t.Helper()
	return r.attach(r.command(args...), 80, 24).see("─")
}

func (r *rig) attach(cmd *exec.Cmd, width, height int) *screen {
	s := &screen{t: r.t, cmd: cmd, emulator: vt.NewEmulator(width, height), ended: make(chan struct{})}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGHUP) }
	s.pty = must(pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
	go func() { _, _ = io.Copy(io.Discard, s.emulator) }()
	go func() {
		defer close(s.ended)
		_, _ = io.Copy(s, s.pty)
		_ = cmd.Wait()
	}()
	r.t.Cleanup(func() {
		<-s.ended
		_ = s.pty.Close()
		holds(r.t, s.output(), "!DATA RACE", "!crashed:")
	})
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw.Write(p)
	return s.emulator.Write(p)
}

func (s *screen) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.raw.String()
}

// shown returns the screen, and whether no frame is half drawn.
func (s *screen) shown() (text string, whole bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String(), strings.LastIndex(s.raw.String(), "\x1b[?2026h") <= strings.LastIndex(s.raw.String(), "\x1b[?2026l")
}

func (s *screen) String() string {
	text, _ := s.shown()
	return text
}

func (s *screen) until(what string, holds func() bool) *screen {
	s.t.Helper()
	if !eventually(holds) {
		s.t.Fatalf("still waiting for %s:\n%s", what, s)
	}
	return s
}

// see waits until the screen has each part, and lacks each that starts with "!".
func (s *screen) see(parts ...string) *screen {
	s.t.Helper()
	return s.until(strings.Join(parts, " and "), func() bool {
		shown, whole := s.shown()
		for _, part := range parts {
			text, lacks := strings.CutPrefix(part, "!")
			whole = whole && strings.Contains(shown, text) != lacks
		}
		return whole
	})
}

func (s *screen) press(keys ...string) *screen {
	must(s.pty.WriteString(strings.Join(keys, "")))
	return s
}

// send spells enter as kitty's protocol does, since two plain lines in one burst are a paste.
func (s *screen) send(text string) *screen { return s.press(text, "\x1b[13u") }

// approve waits for an approval about subject to have the keys, and presses y.
func (s *screen) approve(subject string) *screen { return s.approveWith(subject, "y") }

func (s *screen) approveWith(subject, key string) *screen {
	s.t.Helper()
	return s.see(asking, subject).press(key)
}

func (s *screen) resize(width, height int) *screen {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	if err := pty.Setsize(s.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		s.t.Fatal(err)
	}
	return s
}

func (s *screen) caretAt(x, y int) *screen {
	s.t.Helper()
	return s.until("the caret", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.emulator.CursorPosition().X == x && s.emulator.CursorPosition().Y == y
	})
}

func (s *screen) exits(code int) *screen {
	s.t.Helper()
	s.until("the exit", func() bool {
		select {
		case <-s.ended:
			return true
		default:
			return false
		}
	})
	if got := s.cmd.ProcessState.ExitCode(); got != code {
		s.t.Errorf("exited %d, want %d:\n%s", got, code, s)
	}
	return s
}

func (s *screen) quit() *screen { return s.press(ctrlC, ctrlC).exits(0) }

// Clocks and spinners differ from run to run, and a clock's width moves what is cut before it.
var (
	rowWithClock = regexp.MustCompile(`(?m)(│ [^│\n]{0,20})[^│\n]* \d+m?s *$`)
	took         = regexp.MustCompile(`Took \d+m?s *`)
	spinner      = regexp.MustCompile(`[⠀-⣿]`)
)

// golden compares the emulated screen with a file.
func (s *screen) golden(name string) *screen {
	s.t.Helper()
	path := filepath.Join("testdata", name+".golden")
	steady := func() string {
		text := spinner.ReplaceAllString(took.ReplaceAllString(s.String(), "Took _ "), "*")
		return rowWithClock.ReplaceAllString(text, "$1 _") + "\n"
	}
	if *update {
		if err := os.WriteFile(path, []byte(steady()), 0o644); err != nil {
			s.t.Fatal(err)
		}
	}
	want := string(must(os.ReadFile(path)))
	return s.until(path, func() bool { return steady() == want })
}
