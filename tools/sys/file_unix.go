//go:build unix

package sys

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const errRefused = unix.ECONNREFUSED

// Flags for [os.OpenFile].
const (
	// NoWait keeps a named pipe from hanging whoever opens it.
	NoWait = unix.O_NONBLOCK
	// NoFollow refuses a link.
	NoFollow = unix.O_NOFOLLOW
)

// ErrLinkLoop means that links lead round in a circle, or that [NoFollow] has met one.
const ErrLinkLoop = unix.ELOOP

// IsNotEmpty reports that a folder could not be removed for what is in it.
func IsNotEmpty(err error) bool { return errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) }

// IsRenameBarred reports a file that may be written and not replaced: it is another user's, in a closed folder, or a mount point.
func IsRenameBarred(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EBUSY)
}

// IsBrokenPipe reports a write that nobody reads.
func IsBrokenPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

// CheckWritable fails if the user may not write the file.
func CheckWritable(path string) error { return unix.Access(path, unix.W_OK) }

// Chmod takes the permissions as a [Stat] has them.
func Chmod(path string, permissions uint32) error { return unix.Chmod(path, permissions) }

// RemoveFolder removes an empty folder, and never a file that has taken its place.
func RemoveFolder(path string) error { return unix.Rmdir(path) }

// WriteNew makes a file with just those permissions, whatever the umask.
func WriteNew(path string, content []byte, permissions uint32) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), path)
	_, err = file.Write(content)
	return errors.Join(err, unix.Fchmod(fd, permissions), file.Close())
}

// Inode returns the number that a file keeps under all its names.
func Inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// HasOtherNames reports a file with hard links.
func HasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// Owner returns a file's user and group.
func Owner(info fs.FileInfo) (user, group int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

// PlainFile reads a file without the system calls that an os.File spends on polling.
type PlainFile int

// OpenPlain follows no link, and waits for no pipe.
func OpenPlain(path string) (PlainFile, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|NoWait|NoFollow, 0)
	return PlainFile(fd), err
}

func (f PlainFile) Read(p []byte) (int, error) {
	n, err := unix.Read(int(f), p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return max(n, 0), err
}

// Close ends its use.
func (f PlainFile) Close() error { return unix.Close(int(f)) }

// ReadWaiting returns what a pipe from [os.Pipe] holds now, even if its deadline has passed.
func ReadWaiting(pipe *os.File, buf []byte) (n int) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = PlainFile(fd).Read(buf) })
	}
	return n
}
