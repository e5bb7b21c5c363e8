// Package diff lays a unified diff out for review: line numbers, syntax colour and changed words,
// in one column or two. Reading a diff is cheap, and a row costs its drawing only when it is seen.
package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// File is the changes to one file.
type File struct {
	Path string
	// Remark says what the lines do not: that it is new, deleted or binary, or has another mode.
	Remark         string
	Added, Removed int
	Hunks          []*Hunk
	// digits is the width of its largest line number.
	digits int
}

// Hunk is changed lines that are close together, with the lines around them.
type Hunk struct {
	Lines []Line
	// Above is how many lines come before it, after the change.
	Above int
	// patch is the hunk as the diff has it, from its @@ line on.
	patch string
}

// The kinds of line. A remark is about the line before it.
const (
	Kept    = ' '
	Added   = '+'
	Removed = '-'
	remark  = '\\'
)

// Line is a line of a hunk, or one piece of a very long line.
type Line struct {
	Kind byte
	// Old and New are its numbers before and after the change. One is 0 if it is not there.
	Old, New int
	Text     string
	// continued is set on each piece of a line but the first.
	continued bool
	// other is the line that it replaces, or that replaces it.
	other *Line
}

// Number is the line's number after the change, or before it if it was removed.
func (l *Line) Number() int { return cmp.Or(l.New, l.Old) }

// Span returns the first and the last line number in the hunk.
func (h *Hunk) Span() (first, last int) {
	for _, line := range h.Lines {
		first, last = cmp.Or(first, line.Number()), max(last, line.Number())
	}
	return first, last
}

// Texts returns the hunk's lines before and after the change, byte for byte.
func (h *Hunk) Texts() (before, after string) {
	var old, current bytes.Buffer
	var last []*bytes.Buffer
	for line := range strings.Lines(h.patch) {
		if line[0] == remark { // the line before has no line end
			for _, side := range last {
				side.Truncate(side.Len() - 1)
			}
			last = nil
			continue
		}
		last = map[byte][]*bytes.Buffer{Kept: {&old, &current}, Removed: {&old}, Added: {&current}}[line[0]]
		for _, side := range last {
			side.WriteString(line[1:])
		}
	}
	return old.String(), current.String()
}

// Parse reads a diff of any number of files. Text that it does not know is kept, as a remark.
func Parse(patch string) []*File { return ParseWith(patch, nil) }

// Decoders returns what makes the lines of a file readable, whatever its encoding.
type Decoders func(path string) func(line string) string

// ParseWith is Parse for a diff that has its files' own bytes. [Hunk.Texts] still gives those.
func ParseWith(patch string, decoders Decoders) []*File {
	p := parser{patch: patch, decoders: decoders}
	for line := range strings.Lines(patch) {
		p.read(strings.TrimSuffix(line, "\n"), p.offset+len(line))
		p.offset += len(line)
	}
	for _, file := range p.files {
		for _, hunk := range file.Hunks {
			hunk.pair()
		}
	}
	return p.files
}

type parser struct {
	patch string
	files []*File
	// decode is the current file's, if there are decoders.
	decoders Decoders
	decode   func(string) string
	// offset is where the current line starts, and hunkStart where its hunk does.
	offset, hunkStart int
	hunk              *Hunk
	// old and new are the next line numbers, and oldLeft and newLeft what the hunk has still to come.
	old, new, oldLeft, newLeft int
}

func (p *parser) file() *File {
	if len(p.files) == 0 {
		p.files = append(p.files, &File{})
	}
	return p.files[len(p.files)-1]
}

func (p *parser) read(line string, end int) {
	switch {
	case p.hunk != nil && strings.HasPrefix(line, `\ No newline`):
		p.hunk.Lines = append(p.hunk.Lines, Line{Kind: remark, Text: words.Say("no line end")})
	case (p.oldLeft > 0 || p.newLeft > 0) && line != "" && strings.IndexByte("+- ", line[0]) >= 0:
		p.addLine(line[0], line[1:])
	case strings.HasPrefix(line, "@@ "):
		p.startHunk(line)
	default:
		p.header(line)
		return
	}
	p.hunk.patch = p.patch[p.hunkStart:end]
}

func (p *parser) startHunk(line string) {
	span := func(s string) (start, count int) {
		count = 1
		_, _ = fmt.Sscanf(s[min(1, len(s)):], "%d,%d", &start, &count) // a count of 1 is left out
		return start, count
	}
	fields := append(strings.SplitN(line, " ", 4), "", "")
	p.old, p.oldLeft = span(fields[1])
	p.new, p.newLeft = span(fields[2])
	p.hunk, p.hunkStart = &Hunk{Above: p.new - min(p.newLeft, 1)}, p.offset // an empty side names the line before it
	file := p.file()
	if p.decoders != nil && len(file.Hunks) == 0 {
		p.decode = p.decoders(file.Path)
	}
	file.Hunks = append(file.Hunks, p.hunk)
	file.digits = len(strconv.Itoa(max(p.old+p.oldLeft, p.new+p.newLeft, 2) - 1))
}

func (p *parser) addLine(kind byte, content string) {
	line := Line{Kind: kind}
	if kind != Added {
		line.Old = p.old
		p.old, p.oldLeft = p.old+1, p.oldLeft-1
	}
	if kind != Removed {
		line.New = p.new
		p.new, p.newLeft = p.new+1, p.newLeft-1
	}
	switch kind {
	case Added:
		p.file().Added++
	case Removed:
		p.file().Removed++
	}
	if p.decode != nil {
		content = p.decode(content)
	}
	for _, line.Text = range text.Pieces(content) {
		p.hunk.Lines = append(p.hunk.Lines, line)
		line.continued = true
	}
}

func (p *parser) header(line string) {
	kind, rest, _ := strings.Cut(line, " ")
	switch {
	case strings.HasPrefix(line, "diff --git "):
		names := strings.TrimPrefix(line, "diff --git ")
		p.files = append(p.files, &File{Path: pathOf(names[:len(names)/2])}) // both names are the same
		p.hunk, p.oldLeft, p.newLeft = nil, 0, 0
	case kind == "---" || kind == "+++":
		if p.hunk != nil {
			p.files, p.hunk = append(p.files, &File{}), nil
		}
		p.name(kind == "+++", rest)
	case strings.HasPrefix(line, "new file mode"):
		p.file().Remark = words.Say("new")
	case strings.HasPrefix(line, "deleted file mode"):
		p.file().Remark = words.Say("deleted")
	case strings.HasPrefix(line, "new mode "):
		p.file().Remark = words.Say("mode %s", strings.TrimPrefix(line, "new mode "))
	case kind == "Binary":
		p.file().Remark = strings.TrimSpace(p.file().Remark + " " + words.Say("binary"))
	case line == "" || kind == "index" || strings.HasPrefix(line, "old mode "):
	default:
		if p.hunk == nil {
			p.startHunk("@@ -0,0 +0,0 @@")
		}
		for _, piece := range text.Pieces(line) {
			p.hunk.Lines = append(p.hunk.Lines, Line{Kind: remark, Text: words.Message(piece)})
		}
	}
}

func (p *parser) name(after bool, label string) {
	switch {
	case label != "/dev/null":
		p.file().Path = pathOf(label)
	case after:
		p.file().Remark = words.Say("deleted")
	default:
		p.file().Remark = words.Say("new")
	}
}

// pathOf takes the quotes and the a/ or b/ off a file's label.
func pathOf(label string) string {
	label = strings.TrimSuffix(label, "\t")
	if unquoted, err := strconv.Unquote(label); err == nil {
		label = unquoted
	}
	if strings.HasPrefix(label, "a/") || strings.HasPrefix(label, "b/") {
		return label[2:]
	}
	return label
}

// pair links each removed line with the added line that stands in its place.
func (h *Hunk) pair() {
	var removed []*Line
	adding := false
	for i := range h.Lines {
		switch line := &h.Lines[i]; line.Kind {
		case Kept:
			removed = nil
		case Removed:
			if adding {
				removed, adding = nil, false
			}
			removed = append(removed, line)
		case Added:
			adding = true
			if len(removed) > 0 {
				line.other, removed[0].other = removed[0], line
				removed = removed[1:]
			}
		}
	}
}
