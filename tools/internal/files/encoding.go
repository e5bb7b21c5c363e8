package files

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

const utf8Mark = "\uFEFF"

// Encoding is how a file's text is stored. The zero value passes bytes through as they are.
type Encoding struct {
	// Name is empty if nothing says what the encoding is.
	Name string
	Mark string
	// Doubted is an encoding that the file is said to be in, but that is unknown or that its bytes speak against.
	Doubted string
	codec   encoding.Encoding // nil for UTF-8
}

// Said is the names that a caller has given for a file's encoding. Any may be empty.
type Said struct {
	Now, Earlier string
	// Default is for a file that declares none.
	Default string
}

// EncodingOf returns the encoding of the file at path, which begins with start. A byte order mark
// counts first, then a name given now, one given earlier, and the file's own declaration. It never guesses.
func EncodingOf(path string, start []byte, said Said) (Encoding, error) {
	for _, marked := range []Encoding{{Name: "utf-8", Mark: utf8Mark}, {Name: "utf-16le", Mark: "\xff\xfe"}, {Name: "utf-16be", Mark: "\xfe\xff"}} {
		if bytes.HasPrefix(start, []byte(marked.Mark)) {
			e, err := Named(marked.Name)
			e.Mark = marked.Mark
			return e, err
		}
	}
	if said.Now != "" {
		return Named(said.Now)
	}
	name := cmp.Or(said.Earlier, declaredEncoding(path, start), said.Default)
	if name == "" {
		return Encoding{}, nil
	}
	// The file may have been converted since that was said of it.
	e, err := Named(name)
	switch {
	case err != nil:
		return Encoding{Doubted: name}, nil
	case e.IsUTF8() && !startsAsUTF8(start), e.isUTF16() && startsAsUTF8(start) && !IsBinary(start):
		return Encoding{}, nil
	case !e.IsUTF8() && !e.isUTF16() && startsAsUTF8(start) && !IsASCII(start):
		return Encoding{Doubted: e.Name}, nil
	}
	return e, nil
}

// Named returns the encoding called name.
func Named(name string) (e Encoding, err error) {
	codec, err := htmlindex.Get(name)
	if err != nil {
		codec, err = htmlindex.Get(webName(name))
	}
	if err != nil || codec == encoding.Replacement {
		return e, fmt.Errorf("unknown encoding %.40q. Use a name such as utf-8, gbk, gb18030, big5, shift_jis, windows-1252 or utf-16le", name)
	}
	e.Name, _ = htmlindex.Name(codec)
	if e.Name != "utf-8" {
		e.codec = codec
	}
	return e, nil
}

// IsUTF8 reports whether the text is the bytes themselves, as it also is when the encoding is not known.
func (e Encoding) IsUTF8() bool { return e.codec == nil }

func (e Encoding) isUTF16() bool { return strings.HasPrefix(e.Name, "utf-16") }

// startsAsUTF8 allows for a last character that is cut short.
func startsAsUTF8(start []byte) bool {
	for cut := 1; cut < utf8.UTFMax && cut <= len(start); cut++ {
		if head := start[:len(start)-cut]; !utf8.FullRune(start[len(head):]) {
			return utf8.Valid(head) && !IsASCII(head)
		}
	}
	return utf8.Valid(start)
}

// IsASCII reports whether text is the same in UTF-8 and in the older encodings.
func IsASCII[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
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
