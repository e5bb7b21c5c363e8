package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/tools/internal/files"
)

// ownServers lets a command reach only what it has bound itself. A network namespace does that for
// ports and abstract sockets, but not for sockets that have a path. Only the supervisor uses it.
type ownServers struct {
	ownNetwork bool
	// inodes are those of the command's sockets, and paths the socket files that it has made.
	inodes map[string]bool
	paths  map[socketFile]bool
}

// socketFile is a name in a folder, by whichever path that is reached.
type socketFile struct {
	device, folder uint64
	name           string
}

func newOwnServers(ownNetwork bool) *ownServers {
	return &ownServers{ownNetwork, map[string]bool{}, map[socketFile]bool{}}
}

// judge returns the error for a call that would reach another's server, or 0.
func (s *ownServers) judge(n *notification) unix.Errno {
	destinations := n.destinations()
	if n.syscall == unix.SYS_BIND {
		s.noteFile(n)
	}
	if !s.ownNetwork && (len(destinations) > 0 || n.syscall == unix.SYS_BIND || n.syscall == unix.SYS_LISTEN) {
		socket, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", n.pid, int32(n.args[0]))) // the call itself fails without one
		s.inodes[strings.Trim(socket, "socket:[]")] = true
	}
	for _, sockaddr := range destinations {
		if !isLocal(sockaddr) {
			return unix.ENETUNREACH
		} else if !s.owns(n, sockaddr) {
			return unix.ECONNREFUSED
		}
	}
	return 0
}

// noteFile takes a socket file for the command's own, unless it is there already and so cannot be bound.
func (s *ownServers) noteFile(n *notification) {
	for _, sockaddr := range n.addressAt(n.args[1], n.args[2]) {
		if path := n.socketPath(sockaddr); path != "" {
			if file, exists := socketFileAt(path); !exists {
				s.paths[file] = true
			}
		}
	}
}

func (s *ownServers) owns(n *notification, sockaddr []byte) bool {
	if path := n.socketPath(sockaddr); path != "" {
		file, exists := socketFileAt(path)
		return !exists || s.paths[file]
	}
	family := binary.NativeEndian.Uint16(sockaddr)
	switch {
	case s.ownNetwork, family == unix.AF_NETLINK:
		return true
	case family == unix.AF_UNIX:
		name := strings.ReplaceAll(string(sockaddr[2:]), "\x00", "@")
		const flags, kind, inode, path, listening, datagram = 3, 4, 6, 7, "00010000", "0002"
		return s.ownsAll(inode, func(row []string) bool {
			return (row[flags] == listening || row[kind] == datagram) && strings.Join(row[path:], " ") == name
		}, "unix")
	}
	port := fmt.Sprintf(":%04X", binary.BigEndian.Uint16(sockaddr[2:]))
	const local, state, inode, listening, unconnected = 1, 3, 9, "0A", "07"
	return port == ":0000" || s.ownsAll(inode, func(row []string) bool {
		return strings.HasSuffix(row[local], port) && (row[state] == listening || row[state] == unconnected)
	}, "tcp", "tcp6", "udp", "udp6")
}

// ownsAll reports whether some rows of the kernel's tables of sockets match, and all those are the command's.
func (s *ownServers) ownsAll(inodeColumn int, matches func(row []string) bool, tables ...string) (found bool) {
	for _, table := range tables {
		text, _ := os.ReadFile("/proc/net/" + table) // a kernel may lack IPv6
		for line := range strings.Lines(string(text)) {
			if row := strings.Fields(line); len(row) > inodeColumn && matches(row) {
				if !s.inodes[row[inodeColumn]] {
					return false
				}
				found = true
			}
		}
	}
	return found
}

// socketPath returns the absolute path in an address, or "" if it has none.
func (n *notification) socketPath(sockaddr []byte) string {
	if len(sockaddr) < 3 || binary.NativeEndian.Uint16(sockaddr) != unix.AF_UNIX || sockaddr[2] == 0 {
		return ""
	}
	path, _, _ := bytes.Cut(sockaddr[2:], []byte{0})
	caller := fmt.Sprintf("/proc/%d/", n.pid)
	if rest, ofCaller := strings.CutPrefix(string(path), "/proc/self/"); ofCaller {
		return caller + rest
	} else if path[0] != '/' {
		return caller + "cwd/" + string(path)
	}
	return string(path)
}

func socketFileAt(path string) (file socketFile, exists bool) {
	_, missing := os.Stat(path)
	path, _ = files.Resolve(path) // a path that cannot be resolved reaches nothing
	var folder unix.Stat_t
	_ = unix.Stat(filepath.Dir(path), &folder)
	return socketFile{folder.Dev, folder.Ino, filepath.Base(path)}, !os.IsNotExist(missing)
}
