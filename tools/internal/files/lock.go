package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/sys"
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
	ctx, cancel := context.WithTimeoutCause(ctx, lockPatience, fmt.Errorf("another process has kept %s locked for %v", dir, lockPatience))
	defer cancel()
	unlock, err = sys.LockFolder(ctx, dir)
	if _, cannotOpen := errors.AsType[*fs.PathError](err); cannotOpen {
		return func() {}, nil
	}
	return unlock, err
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
