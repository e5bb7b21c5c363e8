package sys

import (
	"os"

	"golang.org/x/sys/unix"
)

// LivePIDs lists the processes that are not zombies.
func LivePIDs() []int {
	const zombie = 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range all {
		if p := &all[i].Proc; p.P_stat != zombie && p.P_pid > 0 {
			pids = append(pids, int(p.P_pid))
		}
	}
	return pids
}

// EnvironOf returns the environment that a process began with, after its arguments.
func EnvironOf(pid int) []byte {
	argsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid)
	return argsAndEnviron
}

// WidenPipe does nothing, since pipes grow by themselves here.
func WidenPipe(*os.File, int) {}
