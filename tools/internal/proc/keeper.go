package proc

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
)

// watchdog outlives a keeper that is killed outright. Each line of its input lists the groups
// that are alive, and the input ends when the keeper does. $1 is the mark, which it looks for
// more than once, since a process shows no environment in the middle of exec.
const watchdog = `while read -r line; do groups=$line; done
[ "$groups" = closed ] && exit
for group in $groups; do kill -s KILL -- "-$group"; done
for pause in 0 0.1 0.5; do
  sleep $pause
  for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do pid=${file#/proc/}; kill -s KILL "${pid%/*}"; done
done`

// Keeper starts processes and sees that none outlives it. The zero value is ready.
type Keeper struct {
	mu        sync.Mutex // guards the rest
	closed    bool
	mark      string
	processes []*Process
	watchdog  *Process
	lifeline  io.WriteCloser
}

// Start starts cmd by calling launch on it.
func (k *Keeper) Start(cmd *exec.Cmd, launch func(*exec.Cmd) error) (*Process, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return nil, errors.New("cairn is closing")
	}
	if k.watchdog == nil {
		if err := k.watch(); err != nil {
			return nil, err
		}
	}
	p, err := start(cmd, k.mark, launch)
	if err != nil {
		return nil, err
	}
	k.processes = append(k.processes, p)
	k.report()
	go func() {
		<-p.exited
		k.mu.Lock()
		defer k.mu.Unlock()
		k.report()
	}()
	return p, nil
}

func (k *Keeper) watch() (err error) {
	k.mark = newMark()
	cmd := exec.Command("/bin/sh", "-c", watchdog, "cairn-watchdog", k.mark)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	if k.lifeline, err = cmd.StdinPipe(); err == nil {
		k.watchdog, err = Start(cmd)
	}
	return err
}

// report forgets the groups that are gone, whose ids may be reused, and tells the watchdog the rest.
func (k *Keeper) report() {
	if k.closed {
		return
	}
	k.processes = slices.DeleteFunc(k.processes, func(p *Process) bool { return !p.ownsGroup() })
	groups := make([]any, len(k.processes))
	for i, p := range k.processes {
		groups[i] = p.pid
	}
	fmt.Fprintln(k.lifeline, groups...)
}

// Close ends every process, and whatever finished ones left behind.
func (k *Keeper) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.closed && k.watchdog != nil {
		kill(k.mark, k.processes...)
		fmt.Fprintln(k.lifeline, "closed")
		_ = k.lifeline.Close()
		k.watchdog.Wait()
	}
	k.closed = true
}
