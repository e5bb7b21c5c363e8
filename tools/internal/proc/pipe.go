package proc

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/cairn/cairn/tools/sys"
)

const (
	pipeSize = 256 << 10
	// linger is how long output may still come once the program has ended.
	linger = 100 * time.Millisecond
)

// Pipe copies a program's output to a writer, and does not wait for children that hold it open.
type Pipe struct {
	// File is the end to give to the program.
	File   *os.File
	reader *os.File
	done   chan struct{}
}

// NewPipe starts copying to w, which must not fail.
func NewPipe(w io.Writer) (*Pipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	sys.WidenPipe(writer, pipeSize)
	p := &Pipe{File: writer, reader: reader, done: make(chan struct{})}
	go p.copy(w)
	return p, nil
}

// Finish returns once all that the ended program wrote has been copied. Nothing is copied later.
func (p *Pipe) Finish() {
	_ = p.File.Close()
	_ = p.reader.SetReadDeadline(time.Now().Add(linger))
	<-p.done
}

func (p *Pipe) copy(w io.Writer) {
	defer p.reader.Close() //nolint:errcheck // only read
	buf := make([]byte, pipeSize)
	var err error
	for err == nil {
		var n int
		n, err = p.reader.Read(buf)
		_, _ = w.Write(buf[:n])
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// On a busy machine the deadline can pass with the program's last words still unread.
		_, _ = w.Write(buf[:sys.ReadWaiting(p.reader, buf)])
	}
	close(p.done)
	// A child that was left running would die of a closed pipe, so keep it drained, at a slow pace.
	for err = p.reader.SetReadDeadline(time.Time{}); err == nil; {
		if _, err = p.reader.Read(buf); err == nil {
			time.Sleep(linger / 10)
		}
	}
}
