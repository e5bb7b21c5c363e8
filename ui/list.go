package ui

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/view/text"
)

// entry is one item of a list. Its lines are drawn when first seen, and kept for that width.
type entry struct {
	draw func(width int) []string
	// source is the item's whole text, for copying and searching. whole draws it for the viewer.
	source func() string
	whole  func(width int) []string
	// spaced entries have a blank line before them.
	spaced bool

	width int
	lines []string
}

func (e *entry) at(width int) []string {
	if e.width != width {
		e.width, e.lines = width, e.draw(width)
		if e.spaced {
			e.lines = slices.Insert(e.lines, 0, "")
		}
	}
	return e.lines
}

func (e *entry) invalidate() { e.width = 0 }

// place is a line of an entry.
type place struct{ entry, line int }

func (p place) before(q place) bool {
	return p.entry < q.entry || p.entry == q.entry && p.line < q.line
}

// list is a scrolling column of entries. Only those on screen are drawn or measured, so a frame
// costs the same however long it is. It follows its end until it is scrolled, and then holds still.
type list struct {
	entries  []*entry
	selected int
	held     bool
	top      place

	width, height int
}

func (l *list) add(e *entry) { l.entries = append(l.entries, e) }

func (l *list) follow() { l.held = false }

func (l *list) invalidate() {
	for _, e := range l.entries {
		e.invalidate()
	}
}

func (l *list) current() *entry {
	if l.selected < 0 || l.selected >= len(l.entries) {
		return nil
	}
	return l.entries[l.selected]
}

func (l *list) size(i int) int { return len(l.entries[i].at(max(l.width, 1))) }

// move returns the place that is lines away from p, as far as the list goes.
func (l *list) move(p place, lines int) place {
	for p.line += lines; p.line < 0 && p.entry > 0; {
		p.entry--
		p.line += l.size(p.entry)
	}
	for p.entry < len(l.entries) && p.line >= l.size(p.entry) {
		p.line -= l.size(p.entry)
		p.entry++
	}
	p.line = max(p.line, 0)
	return p
}

// settle makes top a place from which the view is full, and follows again at the end.
func (l *list) settle() {
	if last := l.move(place{entry: len(l.entries)}, -l.height); !l.held || !l.top.before(last) {
		l.top, l.held = last, false
	} else {
		l.top.line = max(0, min(l.top.line, l.size(l.top.entry)-1))
	}
}

func (l *list) scroll(lines int) {
	l.settle()
	l.top, l.held = l.move(l.top, lines), true
	l.settle()
}

// choose selects entry i, and scrolls as little as will show it.
func (l *list) choose(i int) {
	if len(l.entries) == 0 {
		return
	}
	l.selected = min(max(i, 0), len(l.entries)-1)
	l.settle()
	if lowest := l.move(place{entry: l.selected + 1}, -l.height); l.top.before(lowest) {
		l.top = lowest
	}
	if start := (place{entry: l.selected}); start.before(l.top) {
		l.top = start
	}
	l.held = true
	l.settle()
}

// chooseLastShown starts a selection where the user is looking.
func (l *list) chooseLastShown() {
	l.settle()
	l.selected = min(l.move(l.top, l.height-1).entry, len(l.entries)-1)
}

// find selects the next entry in direction that holds query, wrapping round.
func (l *list) find(query string, direction int) bool {
	query = strings.ToLower(query)
	n, sourceSeen, sourceHas := len(l.entries), "", false
	for step := 1; step <= n; step++ {
		i := ((l.selected+direction*step)%n + n) % n
		e := l.entries[i]
		if source := e.source(); source != sourceSeen {
			sourceSeen, sourceHas = source, strings.Contains(strings.ToLower(source), query)
		}
		// The parts of one reply share their source, so among them the one that shows it wins.
		shared := i > 0 && l.entries[i-1].source() == sourceSeen || i+1 < n && l.entries[i+1].source() == sourceSeen
		if sourceHas && (!shared || strings.Contains(strings.ToLower(text.Output(strings.Join(e.at(max(l.width, 1)), ""))), query)) {
			l.choose(i)
			return true
		}
	}
	return false
}

// view returns at most height lines, behind a gutter that marks the selection if asked to.
func (l *list) view(width, height int, marked bool) (lines []string) {
	l.width, l.height = max(width-2, 1), height
	l.settle()
	for p := l.top; p.entry < len(l.entries) && len(lines) < height; p = (place{entry: p.entry + 1}) {
		e := l.entries[p.entry]
		for i := p.line; i < l.size(p.entry) && len(lines) < height; i++ {
			switch {
			case i == 0 && e.spaced && p.entry == 0:
			case marked && p.entry == l.selected && (i > 0 || !e.spaced):
				lines = append(lines, text.Cyan.On("▌")+e.lines[i])
			default:
				lines = append(lines, " "+e.lines[i])
			}
		}
	}
	return lines
}
