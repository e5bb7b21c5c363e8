package widget

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
)

// Entry is one item of a list. Its lines are drawn when first seen, and kept for that width.
type Entry struct {
	Draw func(width int) []string
	// Source is the item's whole text, for copying and searching.
	Source func() string
	// Item is what the entry shows, for whoever opens it.
	Item any
	// Spaced entries have a blank line before them.
	Spaced bool

	width, theme int
	lines        []string
}

// Lines returns the entry as it is drawn.
func (e *Entry) Lines(width int) []string {
	width = max(width, 1)
	if e.width == width && e.theme == theme.Version() {
		return e.lines
	}
	e.width, e.theme, e.lines = width, theme.Version(), e.Draw(width)
	if e.Spaced {
		e.lines = slices.Insert(e.lines, 0, "")
	}
	return e.lines
}

// Redraw says that what it shows has changed.
func (e *Entry) Redraw() { e.width = 0 }

// place is a line of an entry.
type place struct{ entry, line int }

func (p place) before(q place) bool {
	return p.entry < q.entry || p.entry == q.entry && p.line < q.line
}

// List is a scrolling column of entries. Only those on screen are drawn or measured, so a frame
// costs the same however long it is. It follows its end until it is scrolled, and then holds still.
type List struct {
	Entries  []*Entry
	Selected int
	// Still means that it never follows its end.
	Still bool

	held          bool
	top           place
	width, height int
	// rows has the entry in each row of the last view.
	rows []int
}

// Add puts e at the end.
func (l *List) Add(e *Entry) { l.Entries = append(l.Entries, e) }

// Follow goes to the end, and stays there.
func (l *List) Follow() { l.held = false }

// Held reports whether it has been scrolled away from its end.
func (l *List) Held() bool { return l.held }

// Redraw says that every entry has changed.
func (l *List) Redraw() {
	for _, e := range l.Entries {
		e.Redraw()
	}
}

// Current returns the selected entry, or nil.
func (l *List) Current() *Entry {
	if l.Selected < 0 || l.Selected >= len(l.Entries) {
		return nil
	}
	return l.Entries[l.Selected]
}

// At returns the index of the entry in a row of the last view.
func (l *List) At(row int) (index int, found bool) {
	if row < 0 || row >= len(l.rows) || l.rows[row] >= len(l.Entries) {
		return 0, false
	}
	return l.rows[row], true
}

// Resize sets the room that it has. A gutter and a margin take a column each.
func (l *List) Resize(width, height int) { l.width, l.height = width-2, max(height, 0) }

// Height returns the rows that it would fill at that width, up to most.
func (l *List) Height(width, most int) (rows int) {
	for _, e := range l.Entries {
		rows += len(e.Lines(width - 2))
		if rows >= most {
			return max(most, 0)
		}
	}
	return rows
}

func (l *List) size(i int) int { return len(l.Entries[i].Lines(l.width)) }

// move returns the place that is lines away from p, as far as the list goes.
func (l *List) move(p place, lines int) place {
	for p.line += lines; p.line < 0 && p.entry > 0; {
		p.entry--
		p.line += l.size(p.entry)
	}
	for p.entry < len(l.Entries) && p.line >= l.size(p.entry) {
		p.line -= l.size(p.entry)
		p.entry++
	}
	p.line = max(p.line, 0)
	return p
}

// clamp makes top a place from which the view is full, and follows again at the end.
func (l *List) clamp() {
	last := l.move(place{entry: len(l.Entries)}, -l.height)
	following := !l.held && !l.Still
	if following || !l.top.before(last) {
		l.top, l.held = last, false
	} else {
		l.top.line = max(0, min(l.top.line, l.size(l.top.entry)-1))
	}
}

// Scroll moves the view down by some lines.
func (l *List) Scroll(lines int) {
	l.clamp()
	l.top, l.held = l.move(l.top, lines), true
	l.clamp()
}

// ScrollPage moves the view by its height, down if direction is 1 and up if it is -1.
func (l *List) ScrollPage(direction int) { l.Scroll(direction * max(l.height-2, 1)) }

// ScrollTo puts entry i at the top, as far as the list goes.
func (l *List) ScrollTo(i int) {
	l.top, l.held = place{entry: min(max(i, 0), len(l.Entries))}, true
	l.clamp()
}

// Select selects entry i, and scrolls as little as will show it.
func (l *List) Select(i int) {
	if len(l.Entries) == 0 {
		return
	}
	l.Selected = min(max(i, 0), len(l.Entries)-1)
	l.clamp()
	if lowest := l.move(place{entry: l.Selected + 1}, -l.height); l.top.before(lowest) {
		l.top = lowest
	}
	if start := (place{entry: l.Selected}); start.before(l.top) {
		l.top = start
	}
	l.held = true
	l.clamp()
}

// SelectInView moves the selection to the nearest entry that is in view.
func (l *List) SelectInView() {
	l.clamp()
	last := min(l.move(l.top, l.height-1).entry, len(l.Entries)-1)
	l.Selected = min(max(l.Selected, l.top.entry), last)
}

// SelectLastShown starts a selection where the user is looking.
func (l *List) SelectLastShown() {
	l.Selected = len(l.Entries)
	l.SelectInView()
}

// Find selects the next entry in direction that holds query, wrapping round.
func (l *List) Find(query string, direction int) bool {
	query = strings.ToLower(query)
	holds := func(s string) bool { return strings.Contains(strings.ToLower(s), query) }
	n, lastSource, lastHolds := len(l.Entries), "", false
	for step := 1; step <= n; step++ {
		i := ((l.Selected+direction*step)%n + n) % n
		e := l.Entries[i]
		if source := e.Source(); source != lastSource {
			lastSource, lastHolds = source, holds(source)
		}
		// The parts of one reply share their source, so among them the one that shows it wins.
		shared := i > 0 && l.Entries[i-1].Source() == lastSource || i+1 < n && l.Entries[i+1].Source() == lastSource
		if lastHolds && (!shared || holds(text.Output(strings.Join(e.Lines(l.width), "")))) {
			l.Select(i)
			return true
		}
	}
	return false
}

// View returns at most height lines, behind a gutter that marks the selection if asked to.
func (l *List) View(width, height int, marked bool) (lines []string) {
	l.Resize(width, height)
	l.clamp()
	l.rows = l.rows[:0]
	for p := l.top; p.entry < len(l.Entries) && len(lines) < height; p = (place{entry: p.entry + 1}) {
		e := l.Entries[p.entry]
		for i := p.line; i < l.size(p.entry) && len(lines) < height; i++ {
			isSpace, gutter := i == 0 && e.Spaced, " "
			if isSpace && p.entry == 0 {
				continue
			}
			if marked && p.entry == l.Selected && !isSpace {
				gutter = theme.Accent.On("▌")
			}
			lines = append(lines, gutter+e.lines[i])
			l.rows = append(l.rows, p.entry)
		}
	}
	return lines
}
