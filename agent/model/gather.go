package model

import (
	"io"
	"time"
)

const (
	// A stream is fast if its deltas are less than fastGap apart.
	fastGap = 5 * time.Millisecond
	// A read of fewer than smallRead bytes has emptied the connection. The first freeReads of them
	// are never followed by a pause, which spares short replies.
	smallRead, freeReads = 2 << 10, 32
	// A read that takes less than noWait found its bytes already there.
	noWait = 50 * time.Microsecond
)

// gatherer lets the deltas of a fast stream collect between reads. Waking for each one costs
// several times what parsing and drawing it does. A slow stream or a backlog is read at once.
type gatherer struct {
	source io.Reader

	smallReads int
	pauseNext  bool
	// draining is set while what came during the last pause is still being read, in large pieces.
	draining bool
	// delta is the size of the last read that had to wait.
	delta int
}

func (g *gatherer) Read(p []byte) (int, error) {
	if g.pauseNext {
		time.Sleep(fastGap)
	}
	begun := time.Now()
	n, err := g.source.Read(p)
	took := time.Since(begun)
	waited := took >= noWait
	if waited {
		g.delta = n
	}
	// A backlog comes in small reads too, such as one TLS record each, but those neither wait nor grow after a pause.
	grew := g.draining || g.pauseNext && n >= 2*g.delta
	emptied := n < min(len(p), smallRead)
	g.draining = grew && !emptied
	small := emptied && took < fastGap && (waited || grew)
	if small {
		g.smallReads++
	}
	g.pauseNext = small && g.smallReads > freeReads
	return n, err
}
