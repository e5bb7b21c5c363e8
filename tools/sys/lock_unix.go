//go:build unix

// Package sys holds what differs between operating systems, in a file for each.
package sys

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// LockFolder waits until no other cairn has dir locked, and keeps them out until unlock.
// A process that dies lets go. On a file system that has no locks it does not wait.
func LockFolder(ctx context.Context, dir string) (unlock func(), err error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	unlock = func() {
		_ = unix.Flock(int(folder.Fd()), unix.LOCK_UN) // a child that is starting may share the descriptor
		_ = folder.Close()
	}
	for errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			unlock()
			return nil, context.Cause(ctx)
		}
	}
	return unlock, nil
}
