package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/sys"
)

// ErrLocked means that a conversation is open elsewhere. [Dir.Fork] still works.
var ErrLocked = errors.New("it is in use by another process")

const maxLine = 256 << 20

// logFile is a log that is locked for appending.
type logFile struct {
	path, id string
	file     *os.File
	size     int64
	// torn is set while the file ends in mid-line.
	torn bool
	// old is set for a file whose version has no patches.
	old bool
}

// open locks the descriptor that it writes through. That is closed on exec, so no child holds the lock.
func (l *logFile) open(flags int) error {
	if flags&os.O_CREATE != 0 {
		if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(l.path, flags|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err := l.claim(file); err != nil {
		return errors.Join(err, file.Close())
	}
	l.file = file
	return nil
}

func (l *logFile) claim(file *os.File) error {
	if err := sys.TryLock(file); errors.Is(err, sys.ErrLocked) {
		return ErrLocked
	} else if err != nil {
		return err
	}
	stat, err := os.Stat(l.path) // by name, in case the last holder deleted it
	if err != nil {
		return err
	}
	l.size = stat.Size()
	if l.size == 0 {
		return nil
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], l.size-1); err != nil {
		return err
	}
	l.torn = last[0] != '\n'
	first, _ := bufio.NewReader(io.NewSectionReader(file, 0, l.size)).ReadBytes('\n')
	h := parseHeader(first)
	l.old = h.Version < patchVersion
	return h.check()
}

func (l *logFile) append(entry line) error {
	var text bytes.Buffer
	if l.torn {
		text.WriteByte('\n')
	} else if l.size == 0 {
		text.Write(headerFor(l.id))
	}
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // raw JSON must come back as the same bytes, or providers' caches miss
	if err := encoder.Encode(entry); err != nil {
		return err
	}
	if text.Len() > maxLine {
		return fmt.Errorf("a record of %d MB is over the limit of %d MB", text.Len()>>20, maxLine>>20)
	}
	return l.write(text.Bytes())
}

// write adds all of text or none. One write is enough to outlive the process.
func (l *logFile) write(text []byte) error {
	n, err := l.file.Write(text)
	if n > 0 && (err == nil || l.file.Truncate(l.size) != nil) {
		l.size, l.torn = l.size+int64(n), text[n-1] != '\n'
	}
	if err != nil {
		return notice.New("it could not be saved, though what was saved before is intact: %w", err)
	}
	return nil
}

func (l *logFile) close() error {
	if l.file == nil {
		return nil
	}
	err := sys.Release(l.file)
	l.file = nil
	return err
}
