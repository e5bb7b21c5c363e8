package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// livePIDs lists the processes that are not zombies.
func livePIDs() []int {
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

func environOf(pid int) []byte {
	argsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid)
	return argsAndEnviron
}

func widen(uintptr) {}

func readPipe(pipe *os.File, buf []byte) (int, error) { return pipe.Read(buf) }
