package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/tools/sys"
)

const (
	version   = 1
	logSuffix = ".journal"
)

// header is a journal's first line.
type header struct {
	Version int `json:"version"`
	// Pruned counts the entries that were dropped for age, whose indexes stay taken.
	Pruned int `json:"pruned,omitempty"`
}

// record is an entry as it is stored: one line.
type record struct {
	Index   int      `json:"index"`
	Changes []change `json:"changes,omitempty"`
	// Aside are changes that a restore takes back, but that are no work: those to ignored files, or made Meanwhile.
	Aside   []change `json:"aside,omitempty"`
	Skipped []name   `json:"skipped,omitempty"`
	// Back is set on a restore, to the position that it returned to.
	Back *int `json:"back,omitempty"`
	// Unsure marks a call that a kill cut short. Some of its changes may be the user's, made since.
	Unsure bool `json:"unsure,omitempty"`
	// Exact marks a call that is known to have made its changes itself: a file tool's, or a restore.
	Exact bool `json:"exact,omitempty"`
	// Check marks a call that only tested work. What changed meanwhile is its output, or the user's.
	Check bool `json:"check,omitempty"`
	// Meanwhile marks what changed between two calls, while a command ran in the background.
	Meanwhile bool      `json:"meanwhile,omitempty"`
	Ended     time.Time `json:"ended,omitzero"`
	// Head is the commit that the project was at before a git command.
	Head string `json:"head,omitempty"`
	// Moves are the repositories that a command moved.
	Moves []move `json:"moves,omitempty"`
}

type move struct {
	From name `json:"from"`
	To   name `json:"to"`
}

type change struct {
	Path   name  `json:"path"`
	Before state `json:"before,omitzero"`
	After  state `json:"after,omitzero"`
	// Only marks new content that was brought in from where no snapshot looks, and may be the only copy.
	Only bool `json:"only,omitempty"`
	// Old marks new content that a git command took from a commit, as git reset does.
	Old bool `json:"old,omitempty"`
	// Shared marks a change that may be partly another conversation's.
	Shared bool `json:"shared,omitempty"`
	// Own, if set, is Before with the other conversation's part: only the way from there to After is this one's.
	Own *state `json:"own,omitempty"`
}

// note adds the difference at path, if there is one.
func (r *record) note(path name, before, after state) {
	switch {
	case before.opaque() || after.opaque():
		r.Skipped = append(r.Skipped, path)
	case !before.same(after):
		r.Changes = append(r.Changes, change{Path: path, Before: before, After: after})
	}
}

func (r *record) empty() bool { return len(r.Changes)+len(r.Aside)+len(r.Skipped) == 0 }

func (r *record) all() []change { return slices.Concat(r.Changes, r.Aside) }

// name is a path. One that is not UTF-8, which JSON would garble, is stored in quotes with escapes.
type name string

func (n name) MarshalText() ([]byte, error) {
	if !utf8.ValidString(string(n)) || strings.HasPrefix(string(n), `"`) {
		return []byte(strconv.Quote(string(n))), nil
	}
	return []byte(n), nil
}

func (n *name) UnmarshalText(text []byte) (err error) {
	path := string(text)
	if strings.HasPrefix(path, `"`) {
		path, err = strconv.Unquote(path)
	}
	*n = name(path)
	return err
}

func (n name) parent() name { return name(filepath.Dir(string(n))) }

// top reports whether n is the project or the root, which nothing above needs checking for.
func (n name) top() bool { return n == "." || n == "/" }

func (n name) under(project string) string {
	if filepath.IsAbs(string(n)) {
		return string(n)
	}
	return filepath.Join(project, string(n))
}

func sorted(names []name) (texts []string) {
	for _, n := range names {
		texts = append(texts, string(n))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// log is a journal in memory.
type log struct {
	pruned  int
	records []record
}

func (l log) len() int { return l.pruned + len(l.records) }

var errPruned = errors.New("the snapshots of that time have been pruned")

// from returns the records from position on.
func (l log) from(position int) ([]record, error) {
	if position < 0 || position > l.len() {
		return nil, fmt.Errorf("the journal of file changes has no position %d", position)
	} else if position < l.pruned {
		return nil, errPruned
	}
	return l.records[position-l.pruned:], nil
}

func readLog(path string) (log, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return log{}, err
	}
	return parseLog(data)
}

// maxGap is the most entries in a row that damage is believed to have taken.
const maxGap = 1000

// parseLog keeps every entry at its index, with a stand-in for one that was damaged.
func parseLog(data []byte) (log, error) {
	var h header
	first, _, _ := bytes.Cut(data, []byte("\n"))
	_ = json.Unmarshal(first, &h)
	if h.Version > version {
		return log{}, fmt.Errorf("the journal of file changes is in format %d, and this cairn reads up to %d: upgrade cairn", h.Version, version)
	}
	l := log{pruned: max(0, min(h.Pruned, 1<<30))}
	for line := range bytes.Lines(data) {
		r := record{Index: -1}
		if json.Unmarshal(line[bytes.LastIndexByte(line, 0)+1:], &r) != nil || r.Index < l.len() || r.Index > l.len()+maxGap || !r.sound() {
			continue
		}
		for l.len() < r.Index {
			l.records = append(l.records, record{Index: l.len(), Skipped: []name{"(a call whose record is damaged)"}})
		}
		l.records = append(l.records, r)
	}
	return l, nil
}

func (r *record) sound() bool {
	return (r.Back == nil || *r.Back <= r.Index) && !slices.ContainsFunc(r.all(), func(c change) bool {
		path := string(c.Path)
		return c.Path.top() || filepath.Clean(path) != path || !filepath.IsAbs(path) && !filepath.IsLocal(path) || !c.Before.sound() || !c.After.sound() || c.Own != nil && !c.Own.sound()
	})
}

// append writes r as one line, after a newline if the last write was cut short.
func (l *log) append(path string, r record) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var text bytes.Buffer
	var last [1]byte
	if info.Size() == 0 {
		text.Write(headerLine(l.len()))
	} else if _, err := file.ReadAt(last[:], info.Size()-1); err != nil || last[0] != '\n' {
		text.WriteByte('\n')
	}
	r.Index = l.len()
	if err := json.NewEncoder(&text).Encode(r); err != nil {
		return err
	}
	if _, err := file.Write(text.Bytes()); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	l.records = append(l.records, r)
	return nil
}

func headerLine(pruned int) []byte {
	line, _ := json.Marshal(header{version, pruned})
	return append(line, '\n')
}

func replaceFile(path string, data []byte) error {
	return sys.Replace(path, data)
}
