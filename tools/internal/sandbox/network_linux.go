package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock knows ports but not addresses, and a network namespace would cut off the machine's
// own servers. So seccomp hands each call that names an address to this process to be judged.

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id      uint64
	pid     uint32
	_       uint32
	syscall int32
	_       uint32
	_       uint64
	args    [6]uint64
}

type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// limitNetwork keeps the calling thread, and all that it starts, to loopback addresses or to its own servers.
func limitNetwork(l limits) error {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("%s is not supported", runtime.GOARCH)
	}
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equals  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		atLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		x32     = 0x40000000
	)
	// Jumps count the instructions to skip, to reach one of the three at the end.
	filter := []unix.SockFilter{
		{Code: load, K: 4},
		{Code: equals, K: arch, Jf: 11},
		{Code: load, K: 0},
		{Code: atLeast, K: x32, Jt: 9},
		{Code: equals, K: unix.SYS_IO_URING_SETUP, Jt: 8},
		{Code: equals, K: unix.SYS_BIND, Jt: 6},
		{Code: equals, K: unix.SYS_LISTEN, Jt: 5},
		{Code: equals, K: unix.SYS_CONNECT, Jt: 4},
		{Code: equals, K: unix.SYS_SENDTO, Jt: 3},
		{Code: equals, K: unix.SYS_SENDMSG, Jt: 2},
		{Code: equals, K: unix.SYS_SENDMMSG, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	judge := (*notification).judgeLocal
	if l.Isolated {
		judge = newOwnServers(l.OwnNetwork).judge
	}
	go supervise(listener, judge)
	return nil
}

// supervise answers until the last confined process has gone. Without it their calls fail.
func supervise(listener uintptr, judge func(*notification) unix.Errno) {
	defer unix.Close(int(listener)) //nolint:errcheck // nothing was written
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var call notification
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 {
			continue // the caller has died
		}
		answer := response{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if refusal := judge(&call); refusal != 0 {
			answer = response{id: call.id, errno: -int32(refusal)}
		}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

// judgeLocal returns the error for a call that would leave the machine, or 0.
func (n *notification) judgeLocal() unix.Errno {
	if slices.ContainsFunc(n.destinations(), func(sockaddr []byte) bool { return !isLocal(sockaddr) }) {
		return unix.ENETUNREACH
	}
	return 0
}

// destinations returns the socket addresses that a call would reach. One that cannot be read is nil.
func (n *notification) destinations() (all [][]byte) {
	const headerSize, maxMessages = 64, 1024 // of struct mmsghdr, and in one call
	messages := uint64(1)
	switch n.syscall {
	case unix.SYS_BIND, unix.SYS_LISTEN:
		return nil
	case unix.SYS_CONNECT:
		return n.addressAt(n.args[1], n.args[2])
	case unix.SYS_SENDTO:
		return n.addressAt(n.args[4], n.args[5])
	case unix.SYS_SENDMMSG:
		messages = min(n.args[2], maxMessages)
	}
	for i := range messages {
		header := n.read(n.args[1]+i*headerSize, 12)
		if header == nil {
			return append(all, nil)
		}
		all = append(all, n.addressAt(binary.NativeEndian.Uint64(header), uint64(binary.NativeEndian.Uint32(header[8:])))...)
	}
	return all
}

// addressAt returns the socket address at a place in the caller's memory, if there is one.
func (n *notification) addressAt(pointer, size uint64) [][]byte {
	if pointer == 0 || uint32(size) == 0 {
		return nil
	}
	return [][]byte{n.read(pointer, min(int(uint32(size)), unix.SizeofSockaddrUnix))}
}

func (n *notification) read(pointer uint64, size int) []byte {
	buf := make([]byte, size)
	local := unix.Iovec{Base: &buf[0]}
	local.SetLen(size)
	if got, err := unix.ProcessVMReadv(int(n.pid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(pointer), Len: size}}, 0); err != nil || got < size {
		return nil
	}
	return buf
}

func isLocal(sockaddr []byte) bool {
	if len(sockaddr) < 2 {
		return false
	}
	var ip netip.Addr
	switch family := binary.NativeEndian.Uint16(sockaddr); {
	case family == unix.AF_UNIX, family == unix.AF_NETLINK:
		return true
	case (family == unix.AF_INET || family == unix.AF_UNSPEC) && len(sockaddr) >= 8:
		ip = netip.AddrFrom4([4]byte(sockaddr[4:]))
	case family == unix.AF_INET6 && len(sockaddr) >= 24:
		ip = netip.AddrFrom16([16]byte(sockaddr[8:])).Unmap()
	}
	return ip.IsLoopback() || ip.IsUnspecified()
}
