package sys

import (
	"errors"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// farByte is what is locked. A lock on Windows keeps readers out, so it lies beyond any file's end.
func farByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: math.MaxInt32} }

// TryLock locks an open file for as long as it is open, or returns [ErrLocked] at once.
func TryLock(file *os.File) error {
	err := windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, farByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}

func unlock(file *os.File) error {
	return windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, farByte())
}

// openFolderLock opens a file in dir, since a folder itself cannot be locked.
func openFolderLock(dir string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, ".cairn.lock"), os.O_CREATE|os.O_RDWR, 0o600)
}
