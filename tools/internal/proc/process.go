// Package proc runs programs so that they, and whatever they start, can always be ended.
package proc

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/sys"
)

// grace is how long a process has to clean up between SIGTERM and SIGKILL.
const grace = 300 * time.Millisecond

// Process is a program in a session of its own, and so with no terminal to take keys from.
type Process struct {
	pid int
	// mark is in the environment of all its descendants, which finds those that left the session.
	mark   string
	exited chan struct{}
	code   int
}

// Environ returns this process's environment without the variables named in hide.
func Environ(hide []string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(hide, name)
	})
}

func newMark() string { return "CAIRN_CHILD_" + rand.Text()[:10] + "=" }

// Start starts cmd.
func Start(cmd *exec.Cmd) (*Process, error) { return start(cmd, newMark(), (*exec.Cmd).Start) }

func start(cmd *exec.Cmd, mark string, launch func(*exec.Cmd) error) (*Process, error) {
	p := &Process{mark: mark + rand.Text()[:10], exited: make(chan struct{})}
	cmd.Env = append(cmd.Environ(), p.mark)
	sys.LeadSession(cmd)
	if err := launch(cmd); err != nil {
		return nil, err
	}
	p.pid = cmd.Process.Pid
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the state says it all
		p.code = sys.ExitCode(cmd.ProcessState)
	}()
	return p, nil
}

// Exited is closed once the program itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Running reports whether the program itself has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait returns the exit code, which after a signal is 128 and its number, as in a shell.
func (p *Process) Wait() int {
	<-p.exited
	return p.code
}

// Lingers reports whether the program, or anything that it started, is still running.
func (p *Process) Lingers() bool {
	return p.Running() || slices.ContainsFunc(sys.LivePIDs(), func(pid int) bool {
		return sys.SessionOf(pid) == p.pid || bytes.Contains(sys.EnvironOf(pid), []byte(p.mark))
	})
}

// GroupLives is a cheap [Process.Lingers] that misses what has left the process group, as a daemon does.
func (p *Process) GroupLives() bool { return p.ownsGroup() }

// Kill ends the program and all that it started.
func (p *Process) Kill() { kill(p.mark, p) }

// ownsGroup reports whether the process group is still there and still this one. Once the leader
// has gone, a process with its id can only be a stranger.
func (p *Process) ownsGroup() bool {
	return p.Running() || !sys.Send(p.pid, sys.Probe) && sys.SendToGroup(p.pid, sys.Probe)
}

// kill ends the sessions of leaders and every process that carries mark.
func kill(mark string, leaders ...*Process) {
	var sessions []int
	for _, p := range leaders {
		if p.ownsGroup() {
			sessions = append(sessions, p.pid)
		}
	}
	signal := func(sig sys.Signal) (found bool) {
		for _, pid := range sys.LivePIDs() {
			if slices.Contains(sessions, sys.SessionOf(pid)) || bytes.Contains(sys.EnvironOf(pid), []byte(mark)) {
				found = sys.Send(pid, sig) || found
			}
		}
		return found
	}
	found := signal(sys.Terminate)
	for begun, pause := time.Now(), time.Millisecond; found && time.Since(begun) < 3*grace; pause = min(2*pause, grace/10) {
		time.Sleep(pause)
		if time.Since(begun) < grace {
			found = signal(sys.Probe)
		} else {
			found = signal(sys.Kill)
		}
	}
	// The groups again, for a child that was forked while the list was being read.
	for _, group := range sessions {
		sys.SendToGroup(group, sys.Kill)
	}
}
