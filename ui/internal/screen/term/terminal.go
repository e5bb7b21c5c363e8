// Package term runs a Bubble Tea model on a real terminal. Bubble Tea keeps the event loop and the
// names of keys. This package reads and paints, so that no character is split, the real cursor
// sits at the caret, and an idle screen costs nothing.
package term

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	xterm "github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/ui/internal/screen/term/noquery"
)

func init() { noquery.Restore() }

const (
	// The other screen, bracketed paste, focus reports and the wheel; and no wrapping, so that a
	// terminal that measures a character differently spoils one row at most.
	enterModes = "\x1b[?1049h\x1b[?2004h\x1b[?1004h\x1b[?7l" + keysOn
	leaveModes = keysOff + mouseOff + "\x1b[?7h\x1b[?1004l\x1b[?2004l\x1b[m\x1b[?25h\x1b[?1049l"
	// kitty's protocol and xterm's modifyOtherKeys, either of which tells shift+enter from enter.
	keysOn   = "\x1b[>1u\x1b[>4;1m"
	keysOff  = "\x1b[>4m\x1b[<u"
	mouseOn  = "\x1b[?1000h\x1b[?1006h"
	mouseOff = "\x1b[?1006l\x1b[?1000l"
)

// ErrSignalled is returned by Run after a signal or a hang-up ended it.
var ErrSignalled = errors.New("interrupted")

// Model is a Bubble Tea model that knows where its caret is.
type Model interface {
	tea.Model
	// Caret returns the cell of the caret in the last View, or y < 0 if it has none.
	Caret() (x, y int)
}

// Terminal is the user's terminal. Apart from Send and Go, call its methods only from Update.
type Terminal struct {
	in, out *os.File
	program *tea.Program
	input   *input
	cooked  *xterm.State
	painter painter
	noMouse bool
	// ending is set by a signal that ends Run, before the model is free to hear of it.
	ending atomic.Bool
}

// IsTerminal reports whether f is one.
func IsTerminal(f *os.File) bool { return xterm.IsTerminal(f.Fd()) }

// New prepares to run on in and out, which must be terminals.
func New(in, out *os.File) *Terminal { return &Terminal{in: in, out: out} }

// Run shows model until it quits. However that happens, the terminal is left as it was found.
func (t *Terminal) Run(model Model) (err error) {
	t.input = newInput(t.in, t.Send)
	host := &host{terminal: t, model: model}
	t.program = tea.NewProgram(host, tea.WithInput(t.input), tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())

	defer EndOnSignal(t.in)()
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer close(signals)
	defer signal.Stop(signals)
	go func() {
		for s := range signals {
			if s != syscall.SIGWINCH {
				// The shell may have the terminal by now, and touching it would stop us for good.
				signal.Ignore(syscall.SIGTTOU, syscall.SIGTTIN)
				t.ending.Store(true)
			}
			t.Send(s)
		}
	}()

	defer guard(t.out)()
	if err := t.acquire(); err != nil {
		return err
	}
	defer t.release()
	defer catch(func(crash error) { err = crash })
	host.Update(syscall.SIGWINCH)
	if _, err := t.program.Run(); err != nil {
		return err
	}
	return host.err
}

// Send delivers msg to the model. It blocks while the model is busy.
func (t *Terminal) Send(msg tea.Msg) { t.program.Send(msg) }

// Go runs work in the background. A panic in it ends Run with an error instead of a raw terminal.
func (t *Terminal) Go(work func()) {
	go func() {
		defer catch(func(crash error) { t.Send(fatal{crash}) })
		work()
	}()
}

// Edit hands the terminal to the user's editor, on a file that holds text, and returns what they saved.
func (t *Terminal) Edit(text, extension string) (string, error) {
	file, err := os.CreateTemp("", "cairn-*"+extension)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if _, err := file.WriteString(text); errors.Join(err, file.Close()) != nil {
		return "", fmt.Errorf("could not write %s", file.Name())
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	cmd, err := editorCommand(editor, file.Name())
	if err != nil {
		return "", err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = t.in, t.out, t.out
	if err := t.lend(cmd.Run); err != nil {
		return "", fmt.Errorf("%s: %w", editor, err)
	}
	saved, err := os.ReadFile(file.Name())
	return string(saved), err
}

// Suspend stops the process until the shell resumes it.
func (t *Terminal) Suspend() error {
	return t.lend(func() error {
		resumed := make(chan os.Signal, 1)
		signal.Notify(resumed, syscall.SIGCONT)
		defer signal.Stop(resumed)
		if err := stopJob(); err != nil {
			return err
		}
		select {
		case <-resumed:
		case <-time.After(time.Second): // with no shell to resume it, the kernel ignores the signal
		}
		for t.heldByAnotherJob() && !t.ending.Load() { // bg and kill resume it without the terminal
			time.Sleep(50 * time.Millisecond)
		}
		return nil
	})
}

// stopJob stops the process group. A program that is just starting is still in that group, and
// stopping it would leave cairn waiting for it, half stopped, which the shell never hears of.
func stopJob() error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return syscall.Kill(0, syscall.SIGTSTP)
}

func (t *Terminal) heldByAnotherJob() bool {
	owner, err := unix.IoctlGetInt(int(t.in.Fd()), unix.TIOCGPGRP)
	return err == nil && owner != syscall.Getpgrp()
}

// Copy sets the clipboard through the terminal, which works over SSH too.
func (t *Terminal) Copy(text string) { t.write(ansi.SetSystemClipboard(text)) }

// AskBackground asks for the background's colour. Nothing waits for the answer, which is a [Background].
func (t *Terminal) AskBackground() { t.write(ansi.RequestBackgroundColor) }

// Notify rings the bell, and raises a desktop notification where the terminal has them.
func (t *Terminal) Notify(clean string) { t.write(ansi.Notify("cairn: "+clean) + "\a") }

// SetMouse chooses whether the wheel comes to the model, or the mouse is left to select text.
func (t *Terminal) SetMouse(on bool) {
	t.noMouse = !on
	if on {
		t.write(mouseOn)
	} else {
		t.write(mouseOff)
	}
}

func (t *Terminal) lend(borrower func() error) error {
	t.release()
	err := borrower()
	if t.ending.Load() {
		return err
	}
	if lost := t.acquire(); lost != nil {
		go t.Send(fatal{lost})
	}
	go t.Send(syscall.SIGWINCH)
	return err
}

func (t *Terminal) acquire() (err error) {
	if t.cooked, err = xterm.MakeRaw(t.in.Fd()); err != nil {
		return fmt.Errorf("taking over the terminal: %w", err)
	}
	t.painter = painter{}
	t.write(enterModes)
	t.SetMouse(!t.noMouse)
	if err := t.input.start(); err != nil {
		t.release()
		return err
	}
	return nil
}

func (t *Terminal) release() {
	if t.cooked == nil {
		return
	}
	t.input.stop()
	t.write(leaveModes)
	_ = xterm.Restore(t.in.Fd(), t.cooked) // it fails only once the terminal has gone
	t.cooked = nil
}

// write ignores errors: a terminal that has gone also ends the input, and that ends Run.
func (t *Terminal) write(s string) {
	if s != "" && t.cooked != nil {
		_, _ = t.out.WriteString(s)
	}
}
