package model

import (
	"io"
	"time"
)

const (
	// gatherTime is far less than a frame, so nobody sees the pause.
	gatherTime = 5 * time.Millisecond
	// A read of fewer than sipBytes has emptied the connection. The first freeSips are never
	// followed by a pause, which spares short replies.
	sipBytes, freeSips = 2 << 10, 32
	// A read that takes less than noWait found its bytes already there.
	noWait = 50 * time.Microsecond
)

// gatherer lets the deltas of a fast stream collect between reads. Waking for each one costs
// several times what parsing and drawing it does. A slow stream or a backlog is read at once.
type gatherer struct {
	source io.Reader
	sips   int
	pause  bool
	// delta is the size of the last read that had to wait.
	delta int
}

func (g *gatherer) Read(p []byte) (int, error) {
	if g.pause {
		time.Sleep(gatherTime)
	}
	begun := time.Now()
	n, err := g.source.Read(p)
	took := time.Since(begun)
	waited := took >= noWait
	if waited {
		g.delta = n
	}
	// A backlog comes in small reads too, such as one TLS record each, but those neither wait nor grow after a pause.
	gathered := g.pause && n >= 2*g.delta
	sipped := n < min(len(p), sipBytes) && took < gatherTime && (waited || gathered)
	if sipped {
		g.sips++
	}
	g.pause = sipped && g.sips > freeSips
	return n, err
}
