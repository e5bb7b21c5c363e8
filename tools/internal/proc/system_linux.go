package proc

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// livePIDs lists the processes that run a program, which zombies and kernel threads do not.
func livePIDs() []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if _, err := os.Readlink("/proc/" + entry.Name() + "/exe"); !os.IsNotExist(err) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func environOf(pid int) []byte {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return environ
}

// widen lets a pipe hold more, so that a flood takes fewer wake-ups. It works without.
func widen(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) }
