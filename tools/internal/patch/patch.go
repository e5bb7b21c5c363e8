// Package patch reads the patches that OpenAI's models are trained to write, and finds their hunks in a text.
package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxFiles bounds the files of one patch.
const maxFiles = 100

// Kind is what a patch does to a file.
type Kind int

// The kinds.
const (
	Add Kind = iota
	Update
	Delete
)

// File is one file's part of a patch.
type File struct {
	Kind         Kind
	Path, MoveTo string
	// Content is all of a file that is added.
	Content string
	Hunks   []Hunk
}

// Hunk replaces whole lines, each of which ends in a line feed.
type Hunk struct {
	Old, New string
	Place
}

// Place says where a hunk's lines are, besides after the hunk before it.
type Place struct {
	// Under are lines, such as a function's first, that come before it in this order.
	Under []string `json:"under,omitempty"`
	AtEnd bool     `json:"atEnd,omitempty"`
}

var headers = map[string]Kind{"*** Add File": Add, "*** Update File": Update, "*** Delete File": Delete}

// Parse returns the files of a patch, each once.
func Parse(text string) (files []File, err error) {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
	if len(lines) < 3 || strings.TrimSpace(lines[0]) != "*** Begin Patch" || strings.TrimSpace(lines[len(lines)-1]) != "*** End Patch" {
		return nil, errors.New(`a patch starts with the line "*** Begin Patch", names a file, and ends with "*** End Patch"`)
	}
	for rest := lines[1 : len(lines)-1]; len(rest) > 0; {
		header, path, _ := strings.Cut(rest[0], ":")
		kind, known := headers[header]
		if !known || strings.TrimSpace(path) == "" {
			return nil, fmt.Errorf(`%.80q stands where "*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH" should`, rest[0])
		}
		end := 1
		for end < len(rest) && !startsFile(rest[end]) {
			end++
		}
		file := File{Kind: kind, Path: strings.TrimSpace(path)}
		if err := file.read(rest[1:end]); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		if last := len(files) - 1; last >= 0 && kind == Add && files[last].Kind == Delete && files[last].Path == file.Path {
			files = files[:last] // that is how a file is replaced
		}
		files, rest = append(files, file), rest[end:]
		if len(files) > maxFiles {
			return nil, fmt.Errorf("a patch may change at most %d files", maxFiles)
		}
	}
	return files, nil
}

func startsFile(line string) bool {
	header, _, _ := strings.Cut(line, ":")
	_, known := headers[header]
	return known
}

func (f *File) read(body []string) error {
	for len(body) > 0 && body[len(body)-1] == "" {
		body = body[:len(body)-1]
	}
	switch f.Kind {
	case Delete:
		if len(body) > 0 {
			return errors.New("no lines follow a file that is deleted")
		}
	case Add:
		var content strings.Builder
		for _, line := range body {
			if line != "" && line[0] != '+' {
				return fmt.Errorf("each line of a new file starts with +, and %.80q does not", line)
			}
			content.WriteString(strings.TrimPrefix(line, "+") + "\n")
		}
		f.Content = content.String()
	case Update:
		if len(body) > 0 && strings.HasPrefix(body[0], "*** Move to:") {
			f.MoveTo, body = strings.TrimSpace(strings.TrimPrefix(body[0], "*** Move to:")), body[1:]
		}
		return f.readHunks(body)
	}
	return nil
}

func (f *File) readHunks(body []string) error {
	var place Place
	var before, after strings.Builder
	finish := func() {
		if before.Len()+after.Len() > 0 {
			f.Hunks = append(f.Hunks, Hunk{before.String(), after.String(), place})
			place = Place{}
			before.Reset()
			after.Reset()
		}
	}
	for _, line := range body {
		switch {
		case strings.HasPrefix(line, "@@"):
			finish()
			if under := strings.TrimSpace(line[2:]); under != "" && !isRange(under) {
				place.Under = append(place.Under, under)
			}
		case line == "*** End of File":
			place.AtEnd = true
			finish()
		case line == "" || line[0] == ' ':
			before.WriteString(strings.TrimPrefix(line, " ") + "\n")
			after.WriteString(strings.TrimPrefix(line, " ") + "\n")
		case line[0] == '-':
			before.WriteString(line[1:] + "\n")
		case line[0] == '+':
			after.WriteString(line[1:] + "\n")
		default:
			return fmt.Errorf("each line of a hunk starts with a space, - or +, and %.80q does not", line)
		}
	}
	finish()
	if !slices.ContainsFunc(f.Hunks, func(h Hunk) bool { return h.Old != h.New }) {
		f.Hunks = nil
		if f.MoveTo == "" {
			return errors.New("the patch changes nothing in it")
		}
	}
	return nil
}

// isRange recognises the line numbers of a unified diff, which name no line of the file.
func isRange(heading string) bool {
	numbers, _, closed := strings.Cut(heading, "@@")
	return closed && strings.Trim(numbers, "-+, 0123456789") == ""
}

// ErrNotFound means that a hunk's lines are not in the file.
var ErrNotFound = errors.New("its lines were not found")

// Find returns where old lies in text, which ends in a line feed, at or after the line that starts at from.
func (p Place) Find(text, old string, from int) (int, error) {
	afterHeading := len(text) // where new lines go that have no old ones
	for _, heading := range p.Under {
		start, end := findHeading(text, heading, from)
		if start < 0 { // each hunk of one function may name it
			start, end = findHeading(text, heading, 0)
		}
		if start < 0 {
			return 0, fmt.Errorf("the file has no line %.80q", heading)
		}
		from = max(from, start)
		afterHeading = max(from, end)
	}
	switch {
	case old == "" && !p.AtEnd:
		return afterHeading, nil
	case p.AtEnd && strings.HasSuffix("\n"+text[from:], "\n"+old):
		return len(text) - len(old), nil
	case p.AtEnd:
		return 0, ErrNotFound
	}
	at := findLines(text, old, from)
	if at < 0 {
		return 0, ErrNotFound
	}
	if len(p.Under) == 0 && findLines(text, old, at+1) >= 0 {
		return 0, errors.New(`its lines are there more than once. Add lines around them, or "@@ " and a line that comes before`)
	}
	return at, nil
}

func findLines(text, lines string, from int) int {
	if from == 0 && strings.HasPrefix(text, lines) {
		return 0
	}
	from = max(from-1, 0)
	if i := strings.Index(text[from:], "\n"+lines); i >= 0 {
		return from + i + 1
	}
	return -1
}

// findHeading finds the line that is heading or, if there is none, the one that starts with it as a whole word.
func findHeading(text, heading string, from int) (start, end int) {
	start = -1
	for line := range strings.Lines(text[from:]) {
		rest, starts := strings.CutPrefix(strings.TrimSpace(line), heading)
		if starts && rest == "" {
			return from, from + len(line)
		}
		if starts && start < 0 && strings.ContainsAny(rest[:1], " (:{<") {
			start, end = from, from+len(line)
		}
		from += len(line)
	}
	return start, end
}
