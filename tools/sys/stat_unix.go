//go:build unix

package sys

import (
	"errors"

	"golang.org/x/sys/unix"
)

// The kinds of file in a [Stat]'s mode, and the bits that hold the kind.
const (
	KindBits   = unix.S_IFMT
	KindFolder = unix.S_IFDIR
	KindLink   = unix.S_IFLNK
	KindFile   = unix.S_IFREG
)

// Stat changes whenever a file does. It is zero where there is nothing.
type Stat struct {
	Mode                    uint32
	Inode                   uint64
	Size, Modified, Changed int64
	// Linked means that it has hard links.
	Linked bool
}

// Folder is an open folder, whose entries are looked at without walking its path for each.
type Folder int

// OpenFolder follows no link. Close the folder when done.
func OpenFolder(path string) (Folder, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|NoFollow|unix.O_CLOEXEC, 0)
	return Folder(fd), err
}

// Close ends its use.
func (f Folder) Close() { _ = unix.Close(int(f)) }

// Lstat looks at what is at path, and not at where a link leads.
func Lstat(path string) (Stat, error) { return Folder(unix.AT_FDCWD).Lstat(path) }

// Lstat looks at one of the folder's entries.
func (f Folder) Lstat(name string) (Stat, error) {
	var st unix.Stat_t
	err := unix.Fstatat(int(f), name, &st, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(int(f), name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if IsMissing(err) || isWhiteout(&st) {
		return Stat{}, nil
	}
	mode := uint32(st.Mode) //nolint:unconvert // it is 16 bits on macOS
	return Stat{mode, st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Nlink > 1}, err
}

// isWhiteout reports the mark that an overlay leaves in a copy where something was removed.
func isWhiteout(st *unix.Stat_t) bool { return st.Mode&KindBits == unix.S_IFCHR && st.Rdev == 0 }
