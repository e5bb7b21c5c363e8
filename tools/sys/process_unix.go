//go:build unix

package sys

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Signal is what one process sends another.
type Signal = syscall.Signal

// Probe only finds out whether a process is there, Terminate asks it to end, and Kill ends it.
const (
	Probe     Signal = 0
	Terminate        = unix.SIGTERM
	Kill             = unix.SIGKILL
)

// EndingSignals ask cairn itself to end.
func EndingSignals() []os.Signal { return []os.Signal{os.Interrupt, unix.SIGTERM, unix.SIGHUP} }

// SurviveClosedOutput makes a write to a closed stdout an error. It would otherwise end cairn on the spot.
func SurviveClosedOutput() { signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) }

// IgnoreTerminal keeps the terminal's ctrl+c from a command that has yet to start.
func IgnoreTerminal(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// LeadSession gives a command that has yet to start a session and a group of its own, which have its id.
func LeadSession(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// SessionOf returns the id of a process's session, or none that any has.
func SessionOf(pid int) int {
	session, _ := unix.Getsid(pid)
	return session
}

// Send signals a process, and reports whether it was there.
func Send(pid int, sig Signal) bool { return unix.Kill(pid, sig) == nil }

// SendToGroup is [Send] for a process group.
func SendToGroup(group int, sig Signal) bool { return Send(-group, sig) }

// ExitCode is a shell's: after a signal it is 128 and that one's number.
func ExitCode(state *os.ProcessState) int {
	if state != nil && state.ExitCode() < 0 {
		return 128 + int(state.Sys().(syscall.WaitStatus).Signal())
	}
	return state.ExitCode()
}
