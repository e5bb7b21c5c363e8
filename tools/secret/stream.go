package secret

import (
	"strings"
	"unsafe"
)

// Stream masks text that comes in pieces, which may cut a secret in two. It is for one goroutine at a time.
type Stream struct {
	Filter *Filter
	// held is the end of buffer.
	buffer, held []byte
	diffs        diffReader
}

// Next returns what is certain once piece has come, which is valid until the next call. It holds
// back a line, or a private key, that has not ended.
func (s *Stream) Next(piece []byte) []byte {
	s.buffer = append(append(s.buffer[:0], s.held...), piece...)
	// A copy for each piece would be most of the work, and nothing keeps this text.
	text := unsafe.String(unsafe.SliceData(s.buffer), len(s.buffer))
	cut := certainEnd(text)
	s.diffs.learn(s.Filter, text[:cut])
	secrets := s.Filter.find(text)
	for i, found := range secrets {
		if found.start >= cut {
			secrets = secrets[:i]
			break
		}
		cut = max(cut, found.end)
	}
	s.held = s.buffer[cut:]
	if len(secrets) == 0 {
		return s.buffer[:cut]
	}
	return []byte(masked(text[:cut], secrets))
}

func certainEnd(text string) int {
	end := max(len(text)-longestWord, 0)
	end += strings.LastIndexAny(text[end:], "\r\n") + 1
	from := max(len(text)-longestKey, 0)
	if !strings.Contains(text[from:], keyBegins) {
		return end
	}
	if begin := strings.LastIndex(text[from:], "-----BEGIN"); begin >= 0 && !strings.Contains(text[from+begin:], keyEnds) {
		return min(end, from+begin)
	}
	return end
}

// Held returns what is held back, masked as far as can be told.
func (s *Stream) Held() string { return s.Filter.Mask(string(s.held)) }

// Release returns what is held back as it came, and forgets it.
func (s *Stream) Release() string {
	held := string(s.held)
	s.buffer, s.held = nil, nil
	return held
}
