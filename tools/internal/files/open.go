package files

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/cairn/cairn/tools/sys"
)

// MaxSize is the largest file that is held in memory to be changed.
const MaxSize = 64 << 20

// Open opens a regular file. It refuses pipes and devices, which might never answer or never end.
func Open(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, fmt.Errorf("%s is a folder", path)
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is a pipe, socket or device, not a regular file", path)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|sys.NoWait, 0)
	return f, info, err
}

// ReadAll returns a regular file of at most [MaxSize] bytes.
func ReadAll(path string) ([]byte, error) {
	f, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	var data bytes.Buffer
	if info.Size() <= MaxSize {
		data.Grow(int(info.Size()) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(f, MaxSize+1))
	}
	if max(info.Size(), int64(data.Len())) > MaxSize {
		return nil, fmt.Errorf("%s is over the limit of %d MB. Use a command for it", path, MaxSize>>20)
	}
	return data.Bytes(), err
}
