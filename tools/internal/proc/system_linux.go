package proc

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unsafe"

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

// environOf waits for a process in the middle of exec, which shows no environment.
func environOf(pid int) []byte {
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

// widen lets a pipe hold more, so that a flood takes fewer wake-ups. It works without.
func widen(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) }

// readPipe is Read for a pipe from [os.Pipe], whose reads never block. It keeps them from the Go scheduler,
// which would wake a thread to watch each one, and so take a core from the program that is writing.
func readPipe(pipe *os.File, buf []byte) (int, error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	var n uintptr
	var errno unix.Errno
	err = raw.Read(func(fd uintptr) (done bool) {
		n, _, errno = unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)))
		return errno != unix.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, errno
	case n == 0:
		return 0, io.EOF
	}
	return int(n), nil
}
