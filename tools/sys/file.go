package sys

import (
	"bytes"
	"errors"
	"io/fs"
	"syscall"

	"github.com/natefinch/atomic"
)

// Replace gives the file at path this content, whole or not at all. A new one is its owner's alone, and an old one keeps its permissions.
func Replace(path string, data []byte) error { return atomic.WriteFile(path, bytes.NewReader(data)) }

// IsMissing reports that nothing is at a path, perhaps since a file stands where a folder on the way would be.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// IsRefused reports that nothing listens at an address.
func IsRefused(err error) bool { return errors.Is(err, errRefused) }
