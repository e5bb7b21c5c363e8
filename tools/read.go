package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
	"github.com/cairn/cairn/tools/internal/picture"
)

const (
	defaultLines = 2000
	bareReturns  = "The file's lines end in a carriage return alone, so the tools see one line, with \\r in it."
)

type readArgs struct {
	Path     string `json:"path"`
	Offset   int    `json:"offset,omitempty" jsonschema:"First line, from 1"`
	Limit    int    `json:"limit,omitempty" jsonschema:"Most lines"`
	Column   int    `json:"column,omitempty" jsonschema:"Bytes to skip of a huge first line"`
	Encoding string `json:"encoding,omitempty" jsonschema:"If not UTF-8, e.g. gbk"`
}

func (k *Kit) readTool() agent.Tool {
	tool := parallel(agent.NewTool("read", "Read a file as `number|line`, view an image or PDF, or list a folder.", k.read))
	tool.Spellings = k.readSpellings()
	return declare(tool, func(args readArgs) agent.Effects {
		return agent.Effects{Action: agent.Reads, Path: args.Path}
	})
}

func (k *Kit) read(ctx context.Context, args readArgs) (agent.Result, error) {
	result := agent.Result{Title: args.Path}
	if min(args.Offset, args.Limit, args.Column) < 0 {
		return result, errors.New("offset, limit and column cannot be negative")
	}
	args.Offset, args.Limit = max(args.Offset, 1), cmp.Or(args.Limit, defaultLines)
	path, err := k.resolve(ctx, args.Path)
	if err != nil {
		return result, err
	}
	result.Title = k.project.Name(path)
	result.Metadata = map[string]any{"path": result.Title}
	if isDir(path) {
		result.Output, err = k.list(ctx, path, args)
		return result, err
	}
	said := k.said(ctx, path, args.Encoding)
	f, size, err := k.openToRead(ctx, path, said)
	if err != nil {
		return result, k.explain(ctx, path, err)
	}
	defer f.Close() //nolint:errcheck // only read

	// A small file is read once, so that what is shown is what is stamped.
	start := bytes.NewBuffer(make([]byte, 0, min(size, maxHashed)+bytes.MinRead))
	if _, err := start.ReadFrom(io.LimitReader(f, maxHashed)); err != nil {
		return result, err
	}
	stamp := stampOf(path, start.Bytes(), size)
	var nextLine int
	switch {
	case isDocument(path, start.Bytes(), args):
		err = k.readDocument(ctx, &result, path, args)
		return result, err
	case picture.Type(start.Bytes()) != "":
		err = readImage(ctx, &result, io.MultiReader(start, f))
	default:
		nextLine, err = k.readFile(ctx, &result, path, start.Bytes(), f, args)
	}
	if err == nil {
		k.markRead(ctx, path, stamp, args.Offset, nextLine)
	}
	return result, err
}

func readImage(ctx context.Context, result *agent.Result, source io.Reader) error {
	image, err := picture.Read(ctx, source)
	if err == nil {
		result.Output, result.Images = fmt.Sprintf("An image (%s, %d bytes).", image.MIME, len(image.Data)), []agent.Image{image}
	}
	return err
}

// ReadImage returns the image in source, scaled down if it is over the providers' limits.
func ReadImage(source io.Reader) (agent.Image, error) {
	return picture.Read(context.Background(), source)
}

// readFile is readText in the file's encoding. One that is named and fits holds for later calls.
func (k *Kit) readFile(ctx context.Context, result *agent.Result, path string, start []byte, rest io.Reader, args readArgs) (nextLine int, err error) {
	said := k.said(ctx, path, args.Encoding)
	encoding, err := files.EncodingOf(path, start, said)
	if err != nil {
		return 0, err
	}
	nextLine, err = k.readText(ctx, result, encoding, start, rest, args)
	switch {
	case err != nil:
	case encoding.Doubted != "":
		result.Output += fmt.Sprintf("\n[This may be wrong: %v. Name its encoding to settle that]", encoding.Doubt())
	case !encoding.IsUTF8() && strings.ContainsRune(result.Output, utf8.RuneError):
		result.Output += "\n[Some of the file is not valid " + encoding.Name + ". It may have another encoding]"
		nextLine = args.Offset
	case !encoding.IsUTF8() || utf8.Valid(start):
		k.keepEncoding(ctx, path, said, encoding)
	}
	return nextLine, err
}

// readText returns the first line that is still to be read, or zero at the end of the file. A garbled page is still to be read.
func (k *Kit) readText(ctx context.Context, result *agent.Result, encoding files.Encoding, start []byte, rest io.Reader, args readArgs) (nextLine int, err error) {
	source := bufio.NewReaderSize(encoding.Reader(io.MultiReader(bytes.NewReader(start[len(encoding.Mark):]), rest)), min(len(start), 64<<10))
	switch peeked, _ := source.Peek(source.Size()); {
	case len(peeked) == 0:
		result.Output = "(the file is empty)"
		return 0, nil
	case files.IsBinary(peeked):
		return 0, fmt.Errorf("%s is binary. If it is text after all, name its encoding, such as utf-16le", result.Title)
	}
	page, last, more, err := readPage(ctx, source, args, k.limit()-noteRoom)
	if err != nil {
		return 0, err
	}
	result.Output = strings.TrimSuffix(page, "\n")
	if more != "" {
		nextLine = last + 1
		result.Output += "\n[There is more: read with " + more + ". The file has " + lengthOf(encoding, start) + "]"
	}
	if !utf8.ValidString(page) {
		// One byte for each keeps the page within the limit.
		result.Output = strings.ToValidUTF8(result.Output, "?") +
			"\n[The file is not UTF-8, so some bytes show as ?. Read it again with its encoding, such as gbk]"
		nextLine = args.Offset
	}
	if last == 1 && strings.Contains(page, "\r") {
		result.Output += "\n[" + bareReturns + "]"
	}
	if more != "" || args.Offset > 1 {
		result.Title += fmt.Sprintf(":%d-%d", args.Offset, last)
	}
	return nextLine, nil
}

// lengthOf counts the lines in the start of a file, which is all of a small one.
func lengthOf(encoding files.Encoding, start []byte) string {
	text, _ := io.ReadAll(encoding.Reader(bytes.NewReader(start[len(encoding.Mark):]))) // what cannot be decoded is replaced
	lines := count(bytes.Count(bytes.TrimSuffix(text, []byte{'\n'}), []byte{'\n'})+1, "line", "lines")
	if len(start) == maxHashed {
		return "at least " + lines
	}
	return lines
}

// readPage returns numbered lines in about room bytes, the last one's number, and the arguments
// that go on from there, if anything follows. Only a line too long for a page of its own is cut.
func readPage(ctx context.Context, source *bufio.Reader, args readArgs, room int) (page string, last int, more string, err error) {
	var out, line []byte
	for last+1 < args.Offset && err == nil {
		if _, err = readLine(ctx, source, nil, 0, 0); err == nil {
			last++
		}
	}
	for skip := args.Column; err == nil; skip = 0 {
		if line, err = readLine(ctx, source, line[:0], skip, room+utf8.UTFMax); err != nil {
			break
		}
		if len(out) > 0 && (last+1-args.Offset >= args.Limit || len(out)+len(line) > room) {
			return string(out), last, fmt.Sprint("offset=", last+1), nil
		}
		last++
		out = append(strconv.AppendInt(out, int64(last), 10), '|')
		for skip > 0 && skip < args.Column+utf8.UTFMax-1 && len(line) > 0 && !utf8.RuneStart(line[0]) {
			line, skip = line[1:], skip+1
		}
		if len(line) > room {
			part := clip.Head(string(line), room)
			return string(out) + part, last, fmt.Sprintf("offset=%d column=%d", last, skip+len(part)), nil
		}
		out = append(append(out, line...), '\n')
	}
	if !errors.Is(err, io.EOF) {
		return "", 0, "", err
	}
	if len(out) == 0 {
		return "", 0, "", fmt.Errorf("offset %d is past the end: the file has %s", args.Offset, count(last, "line", "lines"))
	}
	return string(out), last, "", nil
}

// readLine appends the next line to line, without its ending and its first skip bytes. With a
// limit it stops once it has more than that; with none it keeps nothing.
func readLine(ctx context.Context, source *bufio.Reader, line []byte, skip, limit int) ([]byte, error) {
	for begun := false; ; begun = true {
		part, err := source.ReadSlice('\n')
		if limit > 0 {
			line = append(line, part[min(skip, len(part)):]...)
			skip = max(skip-len(part), 0)
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'}), nil
		case len(line) > limit, errors.Is(err, io.EOF) && (begun || len(part) > 0):
			return line, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

func (k *Kit) list(ctx context.Context, dir string, args readArgs) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	permitted, room, number := grant.From(ctx), k.limit()-noteRoom, 0
	for _, entry := range entries {
		if permitted.Hides(filepath.Join(dir, entry.Name())) {
			continue
		}
		number++
		if number < args.Offset {
			continue
		}
		if number-args.Offset >= args.Limit || out.Len()+len(entry.Name()) > room {
			return out.String() + fmt.Sprintf("[There is more: read with offset=%d]", number), nil
		}
		out.WriteString(entry.Name())
		if entry.IsDir() {
			out.WriteByte('/')
		}
		out.WriteByte('\n')
	}
	return cmp.Or(strings.TrimSuffix(out.String(), "\n"), "(the folder has "+count(number, "entry", "entries")+")"), nil
}
