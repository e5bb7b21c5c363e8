package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
)

const (
	chunkSize = 128 << 10
	// window is how much of a long line is shown on each side of the match's start.
	window = 150
)

var (
	errBinary   = errors.New("it is binary, or UTF-16 with no byte order mark: name its encoding")
	errLongLine = errors.New("it has a line of over 64 MB")
)

// scanner searches one file after another, reusing its memory.
type scanner struct {
	*Pattern
	buf, lowered []byte
	next         []int // where each needle is next found
}

// scan fills in file, keeping at most keep of its lines.
func (s *scanner) scan(ctx context.Context, file *File, keep int) error {
	plain, err := sys.OpenPlain(file.Path)
	if err != nil {
		return err
	}
	defer plain.Close() //nolint:errcheck // only read
	var source io.Reader = plain
	chunk, ended, err := s.fill(source, 0)
	file.Encoding, _ = files.EncodingOf(file.Path, chunk, file.Said) // the caller has checked the names
	if encoding := file.Encoding; encoding.Mark != "" || !encoding.IsUTF8() {
		source = encoding.Reader(io.MultiReader(bytes.NewReader(bytes.Clone(chunk[len(encoding.Mark):])), source))
		chunk, ended, err = s.fill(source, 0)
	}
	if files.IsBinary(chunk) {
		return errBinary
	}
	for line := 1; err == nil && ctx.Err() == nil; {
		whole := len(chunk)
		if !ended {
			whole = bytes.LastIndexByte(chunk, '\n') + 1
		}
		file.NotUTF8 = file.NotUTF8 || s.wide && !utf8.Valid(chunk[:whole])
		s.match(file, chunk[:whole], line, keep)
		if ended {
			break
		}
		line += bytes.Count(chunk[:whole], []byte{'\n'})
		chunk, ended, err = s.fill(source, copy(s.buf, chunk[whole:]))
	}
	return err
}

// fill reads into the buffer after the bytes held over, growing it if one line fills it.
func (s *scanner) fill(source io.Reader, held int) (chunk []byte, ended bool, err error) {
	if held >= files.MaxSize {
		return nil, true, errLongLine
	}
	if held == len(s.buf) {
		s.buf = append(s.buf, make([]byte, max(held, chunkSize))...)
	}
	n, err := io.ReadFull(source, s.buf[held:])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return s.buf[:held+n], true, nil
	}
	return s.buf[:held+n], false, err
}

// match adds the matching lines of text, whose first line has the given number.
func (s *scanner) match(file *File, text []byte, number, keep int) {
	if slices.ContainsFunc(s.needles, func(n needle) bool { return n.folded }) {
		s.lowered = lower(s.lowered, text)
	}
	s.next = s.next[:0]
	for range s.needles {
		s.next = append(s.next, -1)
	}
	for from, counted := 0, 0; from < len(text); {
		hit := s.candidate(text, from)
		if hit == len(text) {
			return
		}
		start := from + bytes.LastIndexByte(text[from:hit], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], []byte{'\n'})
		from = start + len(line) + 1
		line = bytes.TrimSuffix(line, []byte{'\r'})
		if !s.re.Match(line) {
			continue
		}
		file.Count++
		if len(file.Lines) < keep {
			number, counted = number+bytes.Count(text[counted:start], []byte{'\n'}), start
			file.Lines = append(file.Lines, Line{number, s.excerpt(line)})
		}
	}
}

// candidate returns an offset in the next line that may match, or the length of text.
func (s *scanner) candidate(text []byte, from int) int {
	if len(s.needles) == 0 {
		return from
	}
	for i, n := range s.needles {
		switch {
		case s.next[i] >= from:
		case n.folded:
			s.next[i] = n.index(s.lowered, from)
		default:
			s.next[i] = n.index(text, from)
		}
	}
	return slices.Min(s.next)
}

func (s *scanner) excerpt(line []byte) string {
	if len(line) <= 3*window {
		return clip.Valid(string(line))
	}
	at := s.re.FindIndex(line)[0]
	before, after := clip.Tail(string(line[:at]), window), clip.Head(string(line[at:]), 2*window)
	if len(before) < at {
		before = "…" + before
	}
	if at+len(after) < len(line) {
		after += "…"
	}
	return clip.Valid(before + after)
}
