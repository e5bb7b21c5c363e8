package copies

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
)

// A slot is the folder around one copy. It is in use while the file beside it with this suffix is locked.
const lockSuffix = ".lock"

// lockSlot returns nil if the slot is in use.
func lockSlot(slot string) (*os.File, error) {
	lock, err := os.OpenFile(slot+lockSuffix, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = sys.TryLock(lock)
	if errors.Is(err, sys.ErrLocked) || err == nil && !sys.StillNamed(lock) {
		return nil, lock.Close()
	} else if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// sweep removes the copies that killed processes left, of any project. It does so once.
func (c *Lender) sweep() {
	c.swept.Do(func() {
		entries, _ := os.ReadDir(c.dir) // there may have been no copy yet
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != lockSuffix {
				continue
			}
			slot := filepath.Join(c.dir, entry.Name()[:len(entry.Name())-len(lockSuffix)])
			if lock, _ := lockSlot(slot); lock != nil {
				removeSlot(slot, lock)
			}
		}
	})
}

// removeSlot leaves the lock file if it fails, so that the next sweep tries again.
func removeSlot(slot string, lock *os.File) {
	if files.RemoveAll(slot) == nil {
		_ = os.Remove(lock.Name())
	}
	_ = lock.Close()
}
