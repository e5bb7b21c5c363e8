package term

import (
	"fmt"
	"strings"
)

// painter remembers the screen, and writes only the rows that differ. Its zero value repaints all.
type painter struct {
	rows []string
	x, y int
}

// paint returns one synchronised frame that leaves the real cursor, where an IME opens, at x and y.
func (p *painter) paint(view string, x, y int) string {
	rows := strings.Split(view, "\n")
	var frame strings.Builder
	for i, row := range rows {
		if i >= len(p.rows) || row != p.rows[i] {
			fmt.Fprintf(&frame, "\x1b[%dH\x1b[K%s", i+1, row)
		}
	}
	if frame.Len() == 0 && x == p.x && y == p.y {
		return ""
	}
	p.rows, p.x, p.y = rows, x, y
	if y >= 0 {
		fmt.Fprintf(&frame, "\x1b[%d;%dH\x1b[?25h", y+1, x+1)
	}
	return "\x1b[?2026h\x1b[?25l" + frame.String() + "\x1b[?2026l"
}
