package sys

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// LivePIDs lists the processes that run a program, which zombies and kernel threads do not.
func LivePIDs() []int {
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

// EnvironOf returns the environment that a process began with. It waits for one in the middle of exec, which shows no environment.
func EnvironOf(pid int) []byte {
	for range 200 {
		if environ, err := readProc(pid, "environ"); err != nil || len(environ) > 0 || startedBare(pid) {
			return environ
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// startedBare reports whether the process has finished exec, and was given no environment.
func startedBare(pid int) bool {
	// Fields of proc_pid_stat(5), counted from the one after the program's name.
	const startCode, envStart, envEnd = 23, 47, 48
	stat, _ := readProc(pid, "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	return len(fields) > envEnd && fields[startCode] != "0" && fields[envStart] == fields[envEnd]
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

// WidenPipe lets a pipe hold size bytes, so that a flood takes fewer wake-ups. It works without.
func WidenPipe(pipe *os.File, size int) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, size) }
