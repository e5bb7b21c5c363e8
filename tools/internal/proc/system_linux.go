package proc

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"time"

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

// environOf waits for a process in the middle of exec, which shows neither an environment nor a
// command line. One that keeps showing only the second really has no environment.
func environOf(pid int) []byte {
	for tries, bare := 0, 0; tries < 200 && bare < 5; tries++ {
		if environ, err := readProc(pid, "environ"); err != nil || len(environ) > 0 {
			return environ
		}
		if command, _ := readProc(pid, "cmdline"); len(command) > 0 {
			bare++
		} else {
			bare = 0
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// readProc reads in big pieces, since an exec between two of them cuts the file short.
func readProc(pid int, name string) ([]byte, error) {
	file, err := os.Open("/proc/" + strconv.Itoa(pid) + "/" + name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(bufio.NewReaderSize(file, 64<<10))
}

// widen lets a pipe hold more, so that a flood takes fewer wake-ups. It works without.
func widen(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) }
