package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lockPatience = 10 * time.Second
	// An unfinished copy is named by copyPrefix and copyLetters random letters and digits.
	copyPrefix  = ".cairn-"
	copyLetters = 12
)

// Lock makes the file's folder if need be, and locks it as [LockFolder] does.
func (c *Change) Lock(ctx context.Context) (unlock func(), err error) {
	dir := filepath.Dir(c.Path)
	if resolved, err := Resolve(dir); err == nil && resolved == dir {
		_ = os.MkdirAll(dir, 0o777) // Apply reports a failure
	}
	return LockFolder(ctx, dir)
}

// LockFolder keeps every other cairn from editing a file in dir until unlock. The lock is on the
// folder, since a file's own would be lost when it is replaced. Where there can be none, there is no error.
func LockFolder(ctx context.Context, dir string) (unlock func(), err error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return func() {}, nil
	}
	unlock = func() {
		_ = unix.Flock(int(folder.Fd()), unix.LOCK_UN) // a child that is starting may share the descriptor
		_ = folder.Close()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lockPatience, fmt.Errorf("another process has kept %s locked for %v", dir, lockPatience))
	defer cancel()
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

// RemoveUnfinished removes the copies that edits left in dir when they were killed.
func RemoveUnfinished(ctx context.Context, dir string) {
	unlock, err := LockFolder(ctx, dir)
	if err != nil {
		return
	}
	defer unlock()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		letters, ours := strings.CutPrefix(entry.Name(), copyPrefix)
		if ours && entry.Type().IsRegular() && len(letters) == copyLetters && strings.Trim(letters, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == "" {
			_ = os.Remove(dir + "/" + entry.Name()) // if it stays, it harms nothing
		}
	}
}
