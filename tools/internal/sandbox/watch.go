package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
)

// maxWatched is the largest file of which a watch keeps a copy. A larger one can only be set aside.
const maxWatched = 1 << 20

// Watch guards the files that decide what runs outside the sandbox: git's hooks and settings, and
// the scripts of the user's hooks. Landlock cannot close a file in a folder that is open, so a watch
// notes how they stand, and afterwards takes back what a command planted.
type Watch struct {
	roots, scripts []string
	before         map[string]copied
}

// copied is a watched file at one moment. The zero value is a file that is not there.
type copied struct {
	// target is where the path leads, and stamp stands for the content of a file that is too large to keep.
	target, stamp string
	mode          fs.FileMode
	content       []byte
}

// NewWatch notes the state of scripts, and of the repositories at, above and registered in roots.
func NewWatch(roots, scripts []string) *Watch {
	w := &Watch{roots: roots, scripts: scripts, before: map[string]copied{}}
	for path := range w.paths() {
		w.before[path] = copyOf(path)
	}
	return w
}

// Watched returns the files that a watch would guard.
func Watched(roots, scripts []string) []string {
	return slices.Sorted(maps.Keys((&Watch{roots: roots, scripts: scripts}).paths()))
}

// paths returns each watched path, and whether it holds git's settings.
func (w *Watch) paths() map[string]bool {
	paths := map[string]bool{}
	for _, script := range w.scripts {
		paths[script] = false
	}
	for _, root := range w.roots {
		addRepository(paths, files.Repository(root), 0)
	}
	return paths
}

func copyOf(path string) copied {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return copied{}
	}
	c := copied{mode: info.Mode()}
	c.target, _ = files.Resolve(path) // it has just been reached
	if info.Size() <= maxWatched {
		c.content, err = files.ReadAll(path)
	}
	if info.Size() > maxWatched || err != nil {
		c.stamp = fmt.Sprint(info.Size(), sys.Inode(info), changeTime(info))
	}
	return c
}

func (c copied) same(d copied) bool {
	return c.mode == d.mode && c.stamp == d.stamp && bytes.Equal(c.content, d.content)
}

// TakeBack sets aside what has been planted since the watch began, puts back what was there, and
// says what it did. It destroys nothing: a planted file gets a name under which it does not run.
func (w *Watch) TakeBack() (notes []string) {
	// Git's own settings go back first, since they say which other files count. A folder that a
	// planted setting names for hooks may be full of the user's files.
	notes = w.pass(func(path string, isSettings bool) bool {
		_, known := w.before[path]
		return known && (isSettings || filepath.Base(path) == commonDirFile)
	})
	const passes = 3
	for range passes {
		found := w.pass(func(string, bool) bool { return true })
		if len(found) == 0 {
			break
		}
		notes = append(notes, found...)
	}
	return slices.Compact(notes)
}

func (w *Watch) pass(wanted func(path string, isSettings bool) bool) (notes []string) {
	paths := w.paths()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if !wanted(path, paths[path]) {
			continue
		}
		old, now := w.before[path], copyOf(path)
		if now.target == "" || now.same(old) {
			continue
		}
		if paths[path] && !addsProgram(old.content, now.content) {
			w.before[path] = now
			continue
		}
		aside, err := setAside(path, old)
		if err != nil {
			notes = append(notes, fmt.Sprintf("%s was changed and could not be put back (%v): look at it before anything runs it", path, err))
		} else {
			notes = append(notes, fmt.Sprintf("the new %s was moved to %s", path, aside))
		}
	}
	return notes
}

func setAside(path string, old copied) (aside string, err error) {
	// Through a link that still leads where it did, it is the file at the end that changed.
	if target, _ := files.Resolve(path); target == old.target {
		path = target
	}
	aside = path + blockedSuffix
	for n := 2; ; n++ {
		if _, err := os.Lstat(aside); err != nil {
			break
		}
		aside = fmt.Sprint(path, "-", n, blockedSuffix)
	}
	if err := rename(path, aside); err != nil || old.target == "" || old.stamp != "" {
		return aside, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return aside, err
	}
	_, err = file.Write(old.content)
	return aside, errors.Join(err, file.Chmod(old.mode), file.Close())
}

// rename works in a folder that the command made read-only, too.
func rename(from, to string) error {
	dir := from[:strings.LastIndexByte(from, '/')+1]
	if info, err := os.Stat(dir); err == nil && info.Mode()&0o200 == 0 {
		_ = os.Chmod(dir, info.Mode()|0o200) // the rename reports a folder that stays closed
	}
	return os.Rename(from, to)
}
