package secret

import "strings"

// Stream masks text that comes in pieces, which may cut a secret in two. It is for one goroutine at a time.
type Stream struct {
	Filter *Filter
	held   string
}

// Next returns what is certain once piece has come. It holds back a line, or a private key, that has not ended.
func (s *Stream) Next(piece []byte) string {
	text := s.held + string(piece)
	cut := max(strings.LastIndexAny(text, "\r\n")+1, len(text)-longestWord)
	from := max(len(text)-longestKey, 0)
	if begin := strings.LastIndex(text[from:], "-----BEGIN"); begin >= 0 {
		if key := text[from+begin:]; strings.Contains(key, keyBegins) && !strings.Contains(key, keyEnds) {
			cut = min(cut, from+begin)
		}
	}
	secrets := s.Filter.find(text)
	for i, found := range secrets {
		if found.start >= cut {
			secrets = secrets[:i]
			break
		}
		cut = max(cut, found.end)
	}
	s.held = text[cut:]
	return masked(text[:cut], secrets)
}

// Held returns what is held back, masked as far as can be told.
func (s *Stream) Held() string { return s.Filter.Mask(s.held) }

// Release returns what is held back as it came, and forgets it.
func (s *Stream) Release() string {
	held := s.held
	s.held = ""
	return held
}
