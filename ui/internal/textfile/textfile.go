// Package textfile reads the small files that people write for cairn: configs, rules and schemas.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most bytes that such a file may hold.
const MaxSize = 1 << 20

// Read returns a file's text. It must be UTF-8, or UTF-16 with a byte order mark.
func Read(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hang the start
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > MaxSize {
		return "", fmt.Errorf("%s is not an ordinary file of at most %d MB", path, MaxSize>>20)
	}
	text, err := Decode(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// Decode returns the text that r holds, as Read does.
func Decode(r io.Reader) (string, error) {
	data, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the text is not UTF-8: save it as UTF-8")
	}
	return string(data), err
}
