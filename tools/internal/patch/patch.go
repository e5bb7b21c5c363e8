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
	numbered, placedByNumber := false, false
	finish := func() {
		if before.Len()+after.Len() > 0 {
			placedByNumber = placedByNumber || numbered && before.Len() == 0 && place.Under == nil && !place.AtEnd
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
			under := strings.TrimSpace(line[2:])
			numbered = isRange(under) && strings.ContainsAny(under, "0123456789")
			if under != "" && !isRange(under) {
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
	if placedByNumber {
		return errors.New("line numbers do not place a hunk. Add a line that stays, above or below the new ones")
	}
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
