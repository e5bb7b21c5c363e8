package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sort"
	"sync"

	"github.com/cairn/cairn/agent"
)

const (
	version = 2
	// patchVersion is the first that has patches. A file keeps the version that it began with.
	patchVersion = 2
)

// header is the first line of every file.
type header struct {
	Version int `json:"version"`
	// ID is set where the file's name cannot hold it.
	ID string `json:"id,omitempty"`
}

func headerFor(id string) []byte {
	h := header{Version: version}
	if hashed(fileName(id)) {
		h.ID = escape(id)
	}
	text, _ := json.Marshal(h)
	return append(text, '\n')
}

// parseHeader returns a version of zero for a line that is not a header.
func parseHeader(text []byte) (h header) {
	_ = json.Unmarshal(text, &h)
	return h
}

func (h header) check() error {
	if h.Version > version {
		return fmt.Errorf("it is in format %d, and this cairn reads up to %d: upgrade cairn", h.Version, version)
	}
	return nil
}

// line is one append, so that damage or a kill takes all of it or none.
type line struct {
	// N numbers the line's first record, or its rewind. Without it, it is the next number.
	N int `json:"n,omitempty"`
	agent.Record
	Batch []agent.Record `json:"batch,omitempty"`
	Patch *patch         `json:"patch,omitempty"`
	// BackTo makes the conversation what it was when that number was the last.
	BackTo *int `json:"back_to,omitempty"`

	valid bool
}

func lineOf(n int, records []agent.Record) line {
	if len(records) == 1 && (records[0].Message != nil || records[0].Key != "") {
		return line{N: n, Record: records[0]}
	}
	return line{N: n, Batch: records}
}

func parseLine(text []byte) (l line) {
	if json.Unmarshal(text, &l) != nil {
		return line{}
	}
	l.valid = l.BackTo != nil || l.Patch != nil || l.records() != nil
	return l
}

func (l line) records() []agent.Record {
	if l.Message != nil || l.Key != "" {
		return []agent.Record{l.Record}
	}
	return l.Batch
}

// tree is everything that a log has held. Rewinding starts a branch, and erases nothing.
type tree struct {
	nodes []node
	// last is the highest number used.
	last int
	// damaged has the numbers of the lines that were left out.
	damaged []int
}

// node is a record or a rewind, and the index of the node that it follows, or -1.
type node struct {
	n, parent int
	record    *agent.Record
}

func readLog(path string) (*tree, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseLog(data)
}

func parseLog(data []byte) (*tree, error) {
	texts := slices.Collect(bytes.Lines(data))
	t, first := &tree{}, 0
	if len(texts) > 0 {
		h := parseHeader(texts[0])
		if err := h.check(); err != nil {
			return nil, err
		} else if h.Version > 0 {
			first = 1
		}
	}
	lines := make([]line, len(texts))
	workers := runtime.GOMAXPROCS(0)
	var decoding sync.WaitGroup
	for worker := range workers {
		decoding.Go(func() {
			for i := first + worker; i < len(texts); i += workers {
				// A power cut can leave zeros in place of a record and its newline.
				lines[i] = parseLine(texts[i][bytes.LastIndexByte(texts[i], 0)+1:])
			}
		})
	}
	decoding.Wait()
	for i := first; i < len(lines); i++ {
		if lines[i].Patch != nil {
			lines[i].Record, lines[i].valid = t.patched(*lines[i].Patch)
		}
		if len(bytes.TrimSpace(texts[i])) > 0 && (!lines[i].valid || bytes.IndexByte(texts[i], 0) >= 0) {
			t.damaged = append(t.damaged, i+1)
		}
		if lines[i].valid {
			t.add(lines[i])
		}
	}
	if n := len(lines); n > first && !lines[n-1].valid {
		t.last++ // a position may still name the record that was lost
	}
	return t, nil
}

// patched returns the record that a patch stands for, if the one that it changes is there.
func (t *tree) patched(p patch) (agent.Record, bool) {
	i, found := slices.BinarySearchFunc(t.nodes, p.Of, func(n node, number int) int { return n.n - number })
	if !found || t.nodes[i].record == nil || p.Key == "" || t.nodes[i].record.Key != p.Key {
		return agent.Record{}, false
	}
	value, fits := p.apply(t.nodes[i].record.Value)
	return agent.Record{Key: p.Key, Value: value}, fits
}

func (t *tree) add(l line) {
	t.last = max(t.last, min(l.N, maxNumber)-1)
	if l.BackTo != nil {
		t.last++
		target := sort.Search(len(t.nodes), func(i int) bool { return t.nodes[i].n > *l.BackTo }) - 1
		t.nodes = append(t.nodes, node{n: t.last, parent: target})
		return
	}
	for _, record := range l.records() {
		t.last++
		t.nodes = append(t.nodes, node{n: t.last, parent: len(t.nodes) - 1, record: &record})
	}
}

// maxNumber keeps a damaged number from overflowing those after it.
const maxNumber = 1 << 30

// current returns the nodes whose records make up the conversation now.
func (t *tree) current() (branch []node) {
	for i := len(t.nodes) - 1; i >= 0; i = t.nodes[i].parent {
		if t.nodes[i].record != nil {
			branch = append(branch, t.nodes[i])
		}
	}
	slices.Reverse(branch)
	return branch
}

func (t *tree) records() []agent.Record {
	branch := t.current()
	records := make([]agent.Record, len(branch))
	for i, node := range branch {
		records[i] = *node.record
	}
	return records
}

func (t *tree) warnings() []string {
	switch len(t.damaged) {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("Line %d of this conversation's log is damaged and was left out.", t.damaged[0])}
	}
	return []string{fmt.Sprintf("%d lines of this conversation's log are damaged and were left out, the first being line %d.", len(t.damaged), t.damaged[0])}
}
