package files

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll also removes folders that are read-only, as Go's module cache makes them.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal reports what stays closed
		}
		return nil
	})
	return os.RemoveAll(path)
}
