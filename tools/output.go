package tools

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/secret"
)

// output holds the head and the tail of a stream of any length, with its secrets masked. Once there is more than keep
// bytes, the stream also goes to a file, up to that file's limit.
type output struct {
	keep   int
	create func() (*os.File, error)

	mu         sync.Mutex // guards the rest
	masked     secret.Stream
	head, tail []byte
	size       int64 // since the last take
	total      int64
	log        *os.File
	logged     int64
	logErr     error
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.logged < maxSpillFile && o.logErr == nil {
		o.add(o.masked.Next(p))
	} else { // no more is stored, so only the little that is taken needs masking
		o.add([]byte(o.masked.Release()))
		o.add(p)
	}
	return len(p), nil
}

// flush adds the end of the stream, which was held back in case a secret went on. The caller holds the lock.
func (o *output) flush() { o.add([]byte(o.masked.Filter.Mask(o.masked.Release()))) }

// unfinished returns what flush would add.
func (o *output) unfinished() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.masked.Held()
}

func (o *output) add(p []byte) {
	if len(p) == 0 { // the file may be closed
		return
	}
	if len(o.head)+len(p) > o.keep {
		o.openLog()
	}
	o.record(p)
	o.head = append(o.head, p[:min(len(p), o.keep-len(o.head))]...)
	o.tail = append(o.tail, p[max(len(p)-o.keep, 0):]...)
	if len(o.tail) > 4*o.keep {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-o.keep:]...)
	}
	o.size += int64(len(p))
	o.total += int64(len(p))
}

// openLog starts the file, with what came before. The caller holds the lock, or is alone.
func (o *output) openLog() {
	if o.log == nil && o.logErr == nil {
		o.log, o.logErr = o.create()
		o.record(o.head)
	}
}

// startLog reports whether the stream goes to a file from now on.
func (o *output) startLog() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.openLog()
	return o.log != nil
}

// reported returns how many bytes of the stream have been taken.
func (o *output) reported() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.total - o.size
}

func (o *output) record(p []byte) {
	if o.log != nil && o.logErr == nil && o.logged < maxSpillFile {
		var n int
		n, o.logErr = o.log.Write(p[:min(int64(len(p)), maxSpillFile-o.logged)])
		o.logged += int64(n)
	}
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	if o.log != nil {
		_ = o.log.Close() // every write was checked
	}
}

// take returns what has come since the last take, in at most limit bytes.
func (o *output) take(limit int) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer func() { o.head, o.tail, o.size = o.head[:0], o.tail[:0], 0 }()
	o.flush()
	head := o.masked.Filter.Mask(string(o.head))
	if o.size <= int64(o.keep) {
		return clip.Valid(head)
	}
	var rest string
	switch {
	case o.logErr != nil:
		rest = "The rest could not be saved: " + o.logErr.Error()
	case o.logged < o.total:
		rest = fmt.Sprintf("The first %d MB are in %s", maxSpillFile>>20, o.log.Name())
	default:
		rest = "All of it is in " + o.log.Name()
	}
	// Only keep bytes of the tail are sure to be in one piece.
	tail := o.masked.Filter.Mask(clip.Tail(string(o.tail), o.keep))
	return clip.Join(head, fmt.Sprintf("[… cut from %d bytes. %s …]", o.size, rest), tail, min(limit, o.keep))
}

// latest returns the last few lines.
func (o *output) latest() string {
	const maxLines, maxBytes = 8, 900
	o.mu.Lock()
	text := o.masked.Filter.Mask(string(o.tail[max(len(o.tail)-4*maxBytes, 0):])) + o.masked.Held()
	o.mu.Unlock()
	lines := strings.Split(strings.TrimRight(clip.Tail(text, maxBytes), "\n"), "\n")
	return clip.Valid(strings.Join(lines[max(len(lines)-maxLines, 0):], "\n"))
}
