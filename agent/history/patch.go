package history

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cairn/cairn/agent"
)

// smallValue is the size up to which a value is always stored whole.
const smallValue = 512

// patch is a key's new value, stored as the difference from an earlier one. Without it a value that
// changes a little at a time, such as a plan, would take room with the square of its size.
type patch struct {
	Key string `json:"key"`
	// Of is the number of the record that it changes.
	Of    int    `json:"of"`
	Edits []edit `json:"edits"`
}

// edit replaces Cut bytes of the earlier value, from the offset At, with Put.
type edit struct {
	At  int    `json:"at"`
	Cut int    `json:"cut,omitempty"`
	Put string `json:"put,omitempty"`
}

// apply reports false for a patch that does not fit, which only damage can cause.
func (p patch) apply(earlier json.RawMessage) (json.RawMessage, bool) {
	var value json.RawMessage
	copied := 0
	for _, e := range p.Edits {
		if e.At < copied || e.At > len(earlier) || e.Cut < 0 || e.Cut > len(earlier)-e.At {
			return nil, false
		}
		value = append(value, earlier[copied:e.At]...)
		value = append(value, e.Put...)
		copied = e.At + e.Cut
	}
	value = append(value, earlier[copied:]...)
	return value, json.Valid(value)
}

// written is the last value that this process stored for a key.
type written struct {
	n     int
	value string
	// patched counts the bytes of patches since the value was last stored whole. Storing it whole
	// now and then bounds what one damaged line can take.
	patched int
}

// shorten returns the line to store for a record numbered n, and what to remember once it is stored.
func (last written) shorten(n int, record agent.Record) (line, written) {
	const editOverhead = 30
	whole, now := line{N: n, Record: record}, written{n: n, value: asStored(record.Value)}
	if last.n == 0 || now.value == "" {
		return whole, now
	}
	p := patch{Key: record.Key, Of: last.n}
	patched := last.patched
	for _, e := range udiff.Lines(oneFieldALine(last.value), oneFieldALine(now.value)) {
		p.Edits = append(p.Edits, edit{At: e.Start, Cut: e.End - e.Start, Put: strings.ReplaceAll(e.New, "\n", ",")})
		patched += len(e.New) + editOverhead
	}
	if patched > len(now.value) {
		return whole, now
	}
	now.patched = patched
	return line{N: n, Patch: &p}, now
}

// oneFieldALine keeps every offset, and can be undone because compact JSON has no line breaks.
func oneFieldALine(compact string) string { return strings.ReplaceAll(compact, ",", "\n") }

// asStored returns a value as it will be read back, or "" for one that cannot be patched.
func asStored(value json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil || !utf8.Valid(value) {
		return ""
	}
	return compact.String()
}
