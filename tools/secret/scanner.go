package secret

import (
	"cmp"
	"slices"
	"strings"
)

// anchorSize is the length of the shortest text that can be looked for.
const anchorSize = 3

// span is where a secret is in a text.
type span struct{ start, end int }

// sought is a text that a secret starts with or follows. spans is asked wherever it stands.
type sought struct {
	start string
	spans func(text string, at int) []span
}

// scanner looks for many texts in one pass. It does not change once it is made.
type scanner struct {
	// pairs marks the two pairs of bytes in each anchor, so only every other place need be looked at.
	pairs   [1 << 16]bool
	anchors map[string][]sought
}

func newScanner(values map[value]bool) *scanner {
	// enough is as much of a secret as is masked when a tool has cut off the rest.
	const enough = 16
	s := &scanner{anchors: map[string][]sought{}}
	s.addFormats()
	for v := range values {
		s.add(v.label+v.text[:min(len(v.text), enough)], func(text string, at int) []span {
			start, n := at+len(v.label), 0
			for n < len(v.text) && start+n < len(text) && text[start+n] == v.text[n] {
				n++
			}
			if v.label != "" && (n < len(v.text) || runEnd(text, start+n, "") > start+n) {
				return nil
			}
			return []span{{start, start + n}}
		})
	}
	return s
}

func pairAt(text string, i int) uint16 { return uint16(text[i]) | uint16(text[i+1])<<8 }

func (s *scanner) add(start string, spans func(string, int) []span) {
	s.pairs[pairAt(start, 0)] = true
	s.pairs[pairAt(start, 1)] = true
	s.anchors[start[:anchorSize]] = append(s.anchors[start[:anchorSize]], sought{start, spans})
}

// nextPair returns the first of i, i+2 and so on at which there is a part of an anchor.
func (s *scanner) nextPair(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if t := text[i : i+8]; s.pairs[pairAt(t, 0)] || s.pairs[pairAt(t, 2)] || s.pairs[pairAt(t, 4)] || s.pairs[pairAt(t, 6)] {
			break
		}
	}
	for i+1 < len(text) && !s.pairs[pairAt(text, i)] {
		i += 2
	}
	return i
}

// find returns the secrets in text, in order. Those that overlap are joined.
func (s *scanner) find(text string) (found []span) {
	for i := s.nextPair(text, 1); i+1 < len(text); i = s.nextPair(text, i+2) {
		for at := i - 1; at <= i && at+anchorSize <= len(text); at++ {
			if !s.pairs[pairAt(text, at)] || !s.pairs[pairAt(text, at+1)] {
				continue
			}
			for _, candidate := range s.anchors[text[at:at+anchorSize]] {
				if strings.HasPrefix(text[at:], candidate.start) {
					found = append(found, candidate.spans(text, at)...)
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	joined := found[:0]
	for _, next := range found {
		if last := len(joined) - 1; last >= 0 && next.start < joined[last].end {
			joined[last].end = max(joined[last].end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}
