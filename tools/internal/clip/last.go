package clip

import (
	"strings"
	"sync"
)

// Last keeps the end of a stream. It is safe for concurrent use.
type Last struct {
	size int
	mu   sync.Mutex // guards text
	text string
}

// NewLast returns a writer that keeps size bytes.
func NewLast(size int) *Last { return &Last{size: size} }

func (l *Last) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = Tail(l.text+string(p[max(len(p)-2*l.size, 0):]), l.size)
	return len(p), nil
}

func (l *Last) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.TrimSpace(Valid(l.text))
}
