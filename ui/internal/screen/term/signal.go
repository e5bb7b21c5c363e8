package term

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	xterm "github.com/charmbracelet/x/term"
)

const (
	// patience is how long cairn has to end in good order after a signal.
	patience        = 5 * time.Second
	exitInterrupted = 130
)

// EndOnSignal sees to it that a signal ends the process even if the orderly way out is stuck, as it
// is on a terminal or a pipe that takes no more output. It then gives terminal, if that is one, its
// present settings back. A signal that came before stop still counts afterwards.
func EndOnSignal(terminal *os.File) (stop func()) {
	settings, _ := xterm.GetState(terminal.Fd()) // what is no terminal has none
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		if _, signalled := <-signals; !signalled {
			return
		}
		time.Sleep(patience)
		if settings != nil {
			signal.Ignore(syscall.SIGTTOU)
			_ = xterm.Restore(terminal.Fd(), settings) // it fails only once the terminal has gone
		}
		os.Exit(exitInterrupted)
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
