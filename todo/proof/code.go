package proof

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/todo/source"
	"github.com/cairn/cairn/tools/snapshot"
)

// ChangesCode reports whether changes touch source code or tests in more than their comments.
// Prose, data and config are not code.
func (j *Judge) ChangesCode(changes []snapshot.Change) (bool, error) {
	for _, c := range changes {
		before, after, err := j.Files.Texts(c)
		if err != nil {
			return false, err
		}
		if source.LanguageOf(c.Path, after+before) == "" {
			continue
		}
		if rest, err := j.withoutComments([]snapshot.Change{c}); err != nil || len(rest) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// WorkIn returns changes without what they do to tests and to comments.
func (j *Judge) WorkIn(changes []snapshot.Change) ([]snapshot.Change, error) {
	_, others, err := j.split(changes)
	if err != nil {
		return nil, err
	}
	return j.withoutComments(others)
}

// withoutComments leaves out the hunks that change only comments, so that those stay when the rest is taken away.
func (j *Judge) withoutComments(changes []snapshot.Change) (rest []snapshot.Change, err error) {
	for _, c := range changes {
		f, err := j.readChange(c)
		switch {
		case errors.Is(err, errUnread), c.After.Blob == "", c.Before.Blob != "" && c.Before.Mode != c.After.Mode:
		case err != nil:
			return nil, err
		case c.Before.Blob == "" && path.Base(c.Path) == "__init__.py": // it makes a package by being there
		case f.before.Code() == f.after.Code():
			continue
		case c.Before.Blob != "":
			if c, err = j.codeHunks(f); err != nil {
				return nil, err
			}
		}
		rest = append(rest, c)
	}
	return rest, nil
}

func (j *Judge) codeHunks(f changedFile) (snapshot.Change, error) {
	part, err := j.Files.Part(f.Change, func(h snapshot.Hunk) bool {
		return len(f.before.Between(h.OldAt, h.OldAt+len(h.Old)))+len(f.after.Between(h.NewAt, h.NewAt+len(h.New))) > 0
	})
	if err != nil {
		return part, err
	}
	// A hunk with no code of its own may lie in a string, or turn other lines into a comment.
	if kept, err := j.Source(f.Path, part.Before); err != nil || kept.Code() != f.before.Code() {
		return f.Change, nil //nolint:nilerr // the whole change is always right
	}
	return part, nil
}

// changedFile is a change to source code.
type changedFile struct {
	snapshot.Change
	before, after *source.File
}

// changedCode is the source code among some changes.
type changedCode struct {
	files []changedFile
	// unread are files of source code that are too large or too strange to read.
	unread []string
}

var errUnread = errors.New("it cannot be read as source code")

func (j *Judge) read(changes []snapshot.Change) (code changedCode, err error) {
	for _, c := range changes {
		switch f, err := j.readChange(c); {
		case err == nil:
			code.files = append(code.files, f)
		case !errors.Is(err, errUnread):
			return code, err
		case !errors.Is(err, source.ErrNotSource):
			code.unread = append(code.unread, c.Path)
		}
	}
	return code, nil
}

func (j *Judge) readChange(c snapshot.Change) (f changedFile, err error) {
	f = changedFile{c, &source.File{}, &source.File{}}
	if !c.OfFile() {
		return f, errors.Join(errUnread, source.ErrNotSource)
	}
	if c.Before.Blob != "" {
		f.before, err = j.Source(c.Path, c.Before)
	}
	if c.After.Blob != "" && err == nil {
		f.after, err = j.Source(c.Path, c.After)
	}
	return f, err
}

var docTest = lazily("(?m)^\\s*(>>> |//[/!] ```)")

// bringsTests reports whether the change has tests inside it, which go when it is taken away.
func (f changedFile) bringsTests() bool {
	return len(docTest().FindAllString(f.after.Text, -1)) > len(docTest().FindAllString(f.before.Text, -1)) ||
		f.after.Language == source.Rust && strings.Count(f.after.Text, "test]") > strings.Count(f.before.Text, "test]")
}

// TestLines reports, for an offset in a file that is not all tests, whether the line there is part of one.
func TestLines(file, text string) func(offset int) bool {
	if sectionsOf(path.Base(file)) == nil {
		return func(int) bool { return false }
	}
	starts := testLines(file, text)
	return func(offset int) bool { return starts[strings.LastIndexByte(text[:offset], '\n')+1] }
}

// sources keeps the files that were read last, since a verdict looks at each several times.
type sources struct {
	mu     sync.Mutex // guards recent
	recent []parsed
}

type parsed struct {
	path, blob string
	file       *source.File
	err        error
}

// Source reads a file as source code.
func (j *Judge) Source(path string, content snapshot.Content) (*source.File, error) {
	const kept = 32
	j.sources.mu.Lock()
	defer j.sources.mu.Unlock()
	recent := j.sources.recent
	if i := slices.IndexFunc(recent, func(p parsed) bool { return p.path == path && p.blob == content.Blob }); i >= 0 {
		return recent[i].file, recent[i].err
	}
	data, err := j.Files.Read(content)
	if err != nil {
		return nil, err
	}
	var file *source.File
	if err = source.ErrNotSource; content.Type().IsRegular() {
		file, err = source.Parse(path, string(data))
	}
	if err != nil {
		err = errors.Join(errUnread, err)
	}
	j.sources.recent = slices.Concat(recent[max(0, len(recent)-kept):], []parsed{{path, content.Blob, file, err}})
	return file, err
}
