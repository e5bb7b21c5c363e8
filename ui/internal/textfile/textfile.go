// Package textfile reads the small files that people write for cairn: configs, rules and schemas.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/tools/sys"
)

// MaxSize is the most bytes that such a file may hold.
const MaxSize = 1 << 20

// Read returns a file's text. It must be UTF-8, or UTF-16 with a byte order mark. Its lines
// end in LF, since a shell would take a return in a command of several lines for a letter.
func Read(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|sys.NoWait, 0) // a FIFO must not hang the start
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
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}

// Decode returns the text that r holds, in one of the encodings that Read takes.
func Decode(r io.Reader) (string, error) {
	data, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the text is not UTF-8: save it as UTF-8")
	}
	return string(data), err
}
