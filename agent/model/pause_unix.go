//go:build unix

package model

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// batchBytes is well under the smallest usual buffer of a socket, so that the server never has to wait.
const batchBytes = 16 << 10

// pauseOn returns a pause that ends early if the server closes conn, or has sent a whole batch.
// Until then the system does not wake the process for a packet. Nobody else may be reading conn.
func pauseOn(conn net.Conn, longest time.Duration) func() {
	tcp, isPlain := conn.(*net.TCPConn)
	if !isPlain {
		return briefPause
	}
	socket, err := tcp.SyscallConn()
	if err != nil {
		return briefPause
	}
	// Errors here mean that the connection has gone, which the next read reports.
	wakeAt := func(bytes int) {
		_ = socket.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, bytes) })
	}
	return func() {
		wakeAt(batchBytes)
		_ = tcp.SetReadDeadline(time.Now().Add(longest))
		_ = socket.Read(isReadable)
		_ = tcp.SetReadDeadline(time.Time{})
		wakeAt(1)
	}
}

func isReadable(fd uintptr) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return ready > 0
}
