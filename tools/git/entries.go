package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/agent/notice"
)

// The modes that git has.
const (
	Plain      uint32 = 0o100644
	Executable uint32 = 0o100755
	Link       uint32 = 0o120000
	Submodule  uint32 = 0o160000
)

// Entry is a file in a commit or in an index. The zero value is none.
type Entry struct {
	Mode uint32
	ID   string
}

// Entries has files by their paths.
type Entries map[string]Entry

// newEntry reads a mode and an id as git prints them.
func newEntry(mode, id string) Entry {
	bits, _ := strconv.ParseUint(mode, 8, 32) // git's own words
	if bits == 0 {
		return Entry{}
	}
	return Entry{uint32(bits), strings.Clone(id)}
}

// Tree returns the wanted files of a commit. The commit "" has none.
func (r Runner) Tree(ctx context.Context, commit string, wanted func(path string) bool) (Entries, error) {
	found := Entries{}
	if commit == "" {
		return found, nil
	}
	listing, err := r.Output(ctx, "ls-tree", "-r", "-z", "--end-of-options", commit)
	for _, line := range Fields(listing) {
		if about, path, _ := strings.Cut(line, "\t"); wanted(path) {
			fields := strings.Fields(about)
			found[strings.Clone(path)] = newEntry(fields[0], fields[2])
		}
	}
	return found, err
}

// Index is some of what is staged.
type Index struct {
	Entries
	// Unwatched are the files whose changes git was told to pass over, by skip-worktree or assume-unchanged.
	Unwatched map[string]bool
}

// Index returns the wanted files of the index. It fails if any file has a conflict.
func (r Runner) Index(ctx context.Context, wanted func(path string) bool) (Index, error) {
	index := Index{Entries{}, map[string]bool{}}
	listing, err := r.Output(ctx, "ls-files", "--stage", "-v", "-z")
	for _, line := range Fields(listing) {
		about, path, _ := strings.Cut(line, "\t")
		if !strings.HasSuffix(about, " 0") {
			return index, notice.New("the index has conflicts. Resolve them first")
		}
		if wanted(path) {
			fields, path := strings.Fields(about), strings.Clone(path)
			index.Entries[path] = newEntry(fields[1], fields[2])
			index.Unwatched[path] = fields[0] != "H"
		}
	}
	return index, err
}

// CopyIndex returns the repository with a copy of its index, at path. The copy knows which files are
// unchanged, so git does not read and filter them again.
func (r Repository) CopyIndex(ctx context.Context, path string) (*Repository, error) {
	original, err := r.pathOf(ctx, "index")
	if err != nil {
		return nil, err
	}
	r.Runner = r.With("GIT_INDEX_FILE=" + path).Setting("core.splitIndex=false")
	info, err := os.Stat(original)
	if errors.Is(err, fs.ErrNotExist) {
		return &r, nil
	}
	data, err := os.ReadFile(original)
	if err != nil {
		return nil, err
	}
	// git distrusts what it knows of a file that is as new as the index.
	return &r, cmp.Or(os.WriteFile(path, data, 0o600), os.Chtimes(path, time.Time{}, info.ModTime()))
}

// ReadTree makes the index hold a commit. The commit "" has no files.
func (r Runner) ReadTree(ctx context.Context, commit string) (err error) {
	if commit == "" {
		_, err = r.Output(ctx, "read-tree", "--empty")
	} else {
		_, err = r.Output(ctx, "read-tree", "-i", "--reset", commit)
	}
	return err
}

// Stage sets entries in the index, all or none.
func (r *Repository) Stage(ctx context.Context, entries Entries) error {
	var removed, added strings.Builder
	for path, e := range entries {
		if e == (Entry{}) {
			fmt.Fprintf(&removed, "0 %s\t%s\x00", r.noID, path)
		} else {
			fmt.Fprintf(&added, "%o %s\t%s\x00", e.Mode, e.ID, path)
		}
	}
	_, err := r.Feed(ctx, removed.String()+added.String(), "update-index", "-z", "--index-info")
	return err
}

// Differences returns the files in which two trees differ, as each of them has those.
func (r Runner) Differences(ctx context.Context, from, to string) (before, after Entries, err error) {
	listing, err := r.Output(ctx, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", from, to)
	before, after = Entries{}, Entries{}
	for fields := Fields(listing); len(fields) >= 2; fields = fields[2:] {
		about, path := strings.Fields(strings.TrimPrefix(fields[0], ":")), fields[1]
		before[path] = newEntry(about[0], about[2])
		after[path] = newEntry(about[1], about[3])
	}
	return before, after, err
}
