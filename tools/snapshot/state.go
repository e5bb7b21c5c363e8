package snapshot

import (
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/tools/sys"
)

// MaxFileSize is the largest file that is saved.
const MaxFileSize = 16 << 20

// state is what is at a path. The zero value is nothing.
type state struct {
	// Mode is st_mode: the kind and every permission bit, of which git itself keeps one.
	Mode uint32 `json:"mode"`
	// Blob names a file's bytes or a link's target in the store.
	Blob string `json:"blob,omitempty"`
	// Inode is set for a file that has other hard links.
	Inode uint64 `json:"inode,omitempty"`
}

var plainFolder = state{Mode: sys.KindFolder | 0o755}

func (s state) exists() bool        { return s.Mode != 0 }
func (s state) isDir() bool         { return s.Mode&sys.KindBits == sys.KindFolder }
func (s state) isLink() bool        { return s.Mode&sys.KindBits == sys.KindLink }
func (s state) isFile() bool        { return s.Mode&sys.KindBits == sys.KindFile }
func (s state) permissions() uint32 { return s.Mode &^ sys.KindBits }
func (s state) same(t state) bool   { return s.Mode == t.Mode && s.Blob == t.Blob }

// opaque reports that something is there of which no copy was saved.
func (s state) opaque() bool { return s.exists() && !s.isDir() && s.Blob == "" }

func (s state) sound() bool {
	id, err := hex.DecodeString(s.Blob)
	return err == nil && (len(id) == idSize && (s.isFile() || s.isLink()) || s.Blob == "" && !s.opaque())
}

// stamp changes whenever a file does, so that one with the same stamp need not be read.
type stamp sys.Stat

func stampOf(path string) (stamp, error) {
	at, err := sys.Lstat(path)
	return stamp(at), err
}

// unread returns the state of a file whose content has not been saved.
func (s stamp) unread() state { return state{Mode: s.Mode} }

func (s stamp) savable() bool {
	return s.unread().isLink() || s.unread().isFile() && s.Size <= MaxFileSize
}

// save stores the content at path. What cannot be read is left opaque; an error is the store's own.
func (s *Store) save(path string, at stamp) (state, error) {
	saved := at.unread()
	if !at.savable() {
		return saved, nil
	}
	content, err := contentOf(path, at)
	if err != nil {
		return saved, nil
	}
	if at.Linked {
		saved.Inode = at.Inode
	}
	saved.Blob, err = s.put("blob", content)
	return saved, err
}

func contentOf(path string, at stamp) ([]byte, error) {
	if at.unread().isLink() {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	// It may have become a link or a pipe since it was looked at.
	file, err := os.OpenFile(path, os.O_RDONLY|sys.NoFollow|sys.NoWait, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content := make([]byte, at.Size)
	_, err = io.ReadFull(file, content)
	return content, err
}

// sighting is what was at a path at one moment.
type sighting struct {
	Stamp stamp
	State state
}

// survey looks at named paths, each once, and never through a link.
type survey struct {
	store   *Store
	project string
	seen    map[name]sighting
}

func (j *Journal) newSurvey() (*survey, error) {
	project, err := j.project()
	if err == nil {
		err = j.store.ready()
	}
	return &survey{j.store, project, map[name]sighting{}}, err
}

// look saves and returns what is at path. There is nothing below a parent that is not a real folder.
func (s *survey) look(path name) (state, error) {
	if path.top() {
		return state{Mode: sys.KindFolder}, nil
	}
	if seen, known := s.seen[path]; known {
		return seen.State, nil
	}
	var seen sighting
	parent, err := s.look(path.parent())
	if err == nil && parent.isDir() {
		if seen.Stamp, err = stampOf(path.under(s.project)); err != nil {
			return state{}, &fs.PathError{Op: "lstat", Path: string(path), Err: err}
		}
		seen.State, err = s.store.save(path.under(s.project), seen.Stamp)
	}
	s.seen[path] = seen
	return seen.State, err
}

// nameOf returns the name of a path whose folders are real.
func (s *survey) nameOf(path string) name {
	if rel, err := filepath.Rel(s.project, path); err == nil && filepath.IsLocal(rel) {
		return name(rel)
	}
	return name(path)
}

// resolve follows every link in path, as a write to it would, though what it leads to may not exist yet.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	done, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(done, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			done = next
			continue
		}
		links++
		if links > 40 {
			return "", &fs.PathError{Op: "resolve", Path: path, Err: sys.ErrLinkLoop}
		}
		rest = append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			done = "/"
		}
	}
	return done, nil
}
