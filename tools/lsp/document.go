package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/internal/clip"
)

const maxMessage = 300

// diagnostic is as the protocol has it.
type diagnostic struct {
	Range    struct{ Start struct{ Line int } }
	Severity int
	Message  string
}

// fault is an error in a document. Its line's text tells it from another with the same message, wherever edits move it.
type fault struct {
	line            int
	message, source string
}

// document is a file that the server has open.
type document struct {
	text string
	// answered is the latest version that the server has given errors for.
	version, answered int
	used              time.Time
	faults            []fault
	// old are the errors that no edit made. They are never forgotten, since a syntax error hides them for a while.
	// reported are the others that the model has been told of.
	old, reported []fault
	// known means that old has been filled.
	known bool
}

// published takes a file's errors. Once a server has told of some unasked, its answers to requests, which may have fewer, do not count.
func (m *member) published(path string, version int, diagnostics []diagnostic, unasked bool) {
	const isError = 1
	m.update(func() {
		m.lastWord = time.Now()
		d := m.documents[path]
		if d == nil || version != 0 && version != d.version || m.tells && !unasked {
			return
		}
		m.tells = unasked
		d.answered, d.faults = d.version, nil
		lines := strings.Split(d.text, "\n")
		for _, found := range diagnostics {
			if found.Severity <= isError {
				line := min(max(found.Range.Start.Line, 0), len(lines)-1)
				d.faults = append(d.faults, fault{line + 1, clip.Line(strings.Join(strings.Fields(found.Message), " "), maxMessage), strings.TrimSpace(lines[line])})
			}
		}
		slices.SortStableFunc(d.faults, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	})
}

// without takes one fault away for each of known: one on the same line of text if there is that, or
// else one with the same message.
func without(faults, known []fault) []fault {
	for _, key := range []func(fault) fault{
		func(f fault) fault { return fault{message: f.message, source: f.source} },
		func(f fault) fault { return fault{message: f.message} },
	} {
		faults, known = unmatched(faults, known, key), unmatched(known, faults, key)
	}
	return faults
}

func unmatched(faults, others []fault, key func(fault) fault) (left []fault) {
	counts := map[fault]int{}
	for _, other := range others {
		counts[key(other)]++
	}
	for _, f := range faults {
		counts[key(f)]--
		if counts[key(f)] < 0 {
			left = append(left, f)
		}
	}
	return left
}

// absorb counts as old every error that the model has not been told of.
func (d *document) absorb() {
	d.old, d.known = append(d.old, without(d.faults, slices.Concat(d.old, d.reported))...), true
}

// take returns the errors that are neither old nor reported, and counts them as reported.
func (d *document) take(name string) (lines []string) {
	if !d.known || d.answered != d.version {
		return nil
	}
	made := without(d.faults, d.old)
	for _, f := range without(made, d.reported) {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", name, f.line, f.message))
	}
	d.reported = made
	return lines
}
