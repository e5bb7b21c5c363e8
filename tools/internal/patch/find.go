package patch

import (
	"errors"
	"fmt"
	"strings"
)

// ErrNotFound means that a hunk's lines are not in the file.
var ErrNotFound = errors.New("its lines were not found")

// Find returns where old lies in text, which ends in a line feed. from is the end of the hunk before,
// and only a heading leads to a place above that.
func (p Place) Find(text, old string, from int) (int, error) {
	if len(p.Under) == 0 {
		at, err := p.first(text, old, from)
		if err == nil && old != "" && !p.AtEnd && findLines(text, old, at+1) >= 0 {
			return 0, errors.New(`its lines are there more than once. Add lines around them, or "@@ " and a line that comes before`)
		}
		return at, err
	}
	start, end := nextHeading(text, p.Under[0], 0, from)
	at, err := p.first(text, old, from)
	if err != nil {
		return 0, err
	}
	if start < from && inBlock(text, start, from) { // the hunk before has settled which it is
		return at, nil
	}
	if here, err := p.first(text[:max(start, from)], old, from); err == nil && here >= from && old != "" && !p.AtEnd {
		return 0, p.ambiguous() // it also fits below the same heading as the hunk before
	}
	next, nextEnd := findHeading(text, p.Under[0], end)
	isAsGood := next >= 0 && (isLine(text[next:nextEnd], p.Under[0]) || !isLine(text[start:end], p.Under[0]))
	if isAsGood {
		if other, err := p.first(text, old, next); err == nil && other != at {
			return 0, p.ambiguous()
		}
	}
	return at, nil
}

func (p Place) ambiguous() error {
	return fmt.Errorf(`it fits below more than one line %.80q. Add lines around it, or an earlier "@@" line, such as its class's first`, p.Under[0])
}

// first returns the first place for old that is below the headings, and not above from.
func (p Place) first(text, old string, from int) (int, error) {
	afterHeading := len(text) // where new lines go that have no old ones
	above := 0
	for _, heading := range p.Under {
		start, end := nextHeading(text, heading, above, from)
		if start < 0 {
			return 0, fmt.Errorf("the file has no line %.80q", heading)
		}
		if start < from && !inBlock(text, start, from) { // the hunks are out of order
			from = start
		}
		above = start
		from = max(from, start)
		afterHeading = max(from, end)
	}
	switch {
	case old == "" && !p.AtEnd:
		return afterHeading, nil
	case p.AtEnd && strings.HasSuffix("\n"+text[from:], "\n"+old):
		return len(text) - len(old), nil
	case p.AtEnd:
		return 0, ErrNotFound
	}
	if at := findLines(text, old, from); at >= 0 {
		return at, nil
	}
	return 0, ErrNotFound
}

// nextHeading finds a heading at or after from. Failing that, it takes the one whose block from lies in,
// since each hunk of one function may name it, or else the first at or after above.
func nextHeading(text, heading string, above, from int) (start, end int) {
	if start, end = findHeading(text, heading, from); start >= 0 {
		return start, end
	}
	for start, end = findHeading(text, heading, above); start >= 0; start, end = findHeading(text, heading, end) {
		if inBlock(text, start, from) {
			return start, end
		}
	}
	return findHeading(text, heading, above)
}

// inBlock reports whether the lines from the heading at start up to end are all indented below it, or only go on with its brackets.
func inBlock(text string, start, end int) bool {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	heading, body, _ := strings.Cut(text[start:end], "\n")
	for line := range strings.Lines(body) {
		if words := strings.TrimSpace(line); words != "" && indent(line) <= indent(heading) && !strings.ContainsAny(words[:1], "{)") {
			return false
		}
	}
	return true
}

func isLine(line, heading string) bool { return strings.TrimSpace(line) == heading }

func findLines(text, lines string, from int) int {
	if from == 0 && strings.HasPrefix(text, lines) {
		return 0
	}
	from = max(from-1, 0)
	if i := strings.Index(text[from:], "\n"+lines); i >= 0 {
		return from + i + 1
	}
	return -1
}

// findHeading finds the line that is heading or, if there is none, the one that starts with it as a whole word.
func findHeading(text, heading string, from int) (start, end int) {
	start = -1
	for line := range strings.Lines(text[from:]) {
		rest, starts := strings.CutPrefix(strings.TrimSpace(line), heading)
		if starts && rest == "" {
			return from, from + len(line)
		}
		if starts && start < 0 && strings.ContainsAny(rest[:1], " (:{<") {
			start, end = from, from+len(line)
		}
		from += len(line)
	}
	return start, end
}
