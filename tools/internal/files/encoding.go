package files

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

const utf8Mark = "\uFEFF"

// Encoding is how a file's text is stored. The zero value passes bytes through as they are.
type Encoding struct {
	// Name is empty unless a byte order mark or the caller named the encoding.
	Name  string
	Mark  string
	codec encoding.Encoding // nil for UTF-8
}

// EncodingOf returns the encoding that the byte order mark at the start of a file states, or
// else the one called name. It never guesses.
func EncodingOf(start []byte, name string) (Encoding, error) {
	var e Encoding
	for _, marked := range []Encoding{{Name: "utf-8", Mark: utf8Mark}, {Name: "utf-16le", Mark: "\xff\xfe"}, {Name: "utf-16be", Mark: "\xfe\xff"}} {
		if bytes.HasPrefix(start, []byte(marked.Mark)) {
			e = marked
		}
	}
	name = cmp.Or(e.Name, name)
	if name == "" {
		return e, nil
	}
	codec, err := htmlindex.Get(name)
	if err != nil || codec == encoding.Replacement {
		return e, fmt.Errorf("unknown encoding %.40q. Use a name such as utf-8, gbk, gb18030, big5, shift_jis, windows-1252 or utf-16le", name)
	}
	e.Name, _ = htmlindex.Name(codec)
	if e.Name != "utf-8" {
		e.codec = codec
	}
	return e, nil
}

// Reader decodes r, which starts after the mark.
func (e Encoding) Reader(r io.Reader) io.Reader {
	if e.codec == nil {
		return r
	}
	return e.codec.NewDecoder().Reader(r)
}

// Decode returns a whole file's text. It fails unless encoding that text gives the same bytes back.
func (e Encoding) Decode(data []byte) (string, error) {
	text := string(data[len(e.Mark):])
	if e.codec == nil {
		return text, nil
	}
	text, err := e.codec.NewDecoder().String(text)
	if again, _ := e.Encode(text); err != nil || !bytes.Equal(again, data) {
		return "", fmt.Errorf("the file is not valid %s throughout, so saving it as that would damage it. Check encoding", e.Name)
	}
	return text, nil
}

// Encode returns the bytes of a file that holds text.
func (e Encoding) Encode(text string) ([]byte, error) {
	if e.codec == nil {
		return []byte(e.Mark + text), nil
	}
	encoder := e.codec.NewEncoder()
	encoded, err := encoder.String(text)
	if err == nil {
		return []byte(e.Mark + encoded), nil
	}
	for _, r := range text {
		if _, err := encoder.String(string(r)); err != nil {
			return nil, fmt.Errorf("%s has no %q (%U), so nothing was changed. Leave that character out", e.Name, r, r)
		}
	}
	return nil, err
}

// TrimMark drops a byte order mark from the start of text that is to follow e's own.
func (e Encoding) TrimMark(text string) string {
	if e.Mark == "" {
		return text
	}
	return strings.TrimPrefix(text, utf8Mark)
}

// Sniffed is how many bytes [IsBinary] looks at.
const Sniffed = 8000

// IsBinary reports whether the start of a file, once decoded, is not text.
func IsBinary(start []byte) bool { return bytes.IndexByte(start[:min(len(start), Sniffed)], 0) >= 0 }
