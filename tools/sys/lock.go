// Package sys holds what differs between operating systems, in a file for each. What package agent
// needs is there for Windows too: locks, replacing a file, and the meaning of errors.
package sys

import (
	"context"
	"errors"
	"os"
	"time"
)

// ErrLocked means that another process, or another open file, holds the lock.
var ErrLocked = errors.New("it is locked")

// LockFolder waits until no other cairn has dir locked, and keeps them out until unlock.
// A process that dies lets go. On a file system that has no locks it does not wait.
func LockFolder(ctx context.Context, dir string) (unlock func(), err error) {
	folder, err := openFolderLock(dir)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = Release(folder) }
	for errors.Is(TryLock(folder), ErrLocked) {
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			unlock()
			return nil, context.Cause(ctx)
		}
	}
	return unlock, nil
}

// Release unlocks a file and closes it. A child between fork and exec shares the descriptor, so closing alone might not unlock it yet.
func Release(file *os.File) error { return errors.Join(unlock(file), file.Close()) }

// StillNamed reports whether an open file is still at its path. The last holder of its lock may have removed it.
func StillNamed(file *os.File) bool {
	held, _ := file.Stat()
	named, err := os.Stat(file.Name())
	return err == nil && os.SameFile(held, named)
}
