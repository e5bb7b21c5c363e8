package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFile = 256 << 10
	// maxFolders are searched for files of secrets, the least deep first. The first nearFolders are
	// looked at again on every refresh, and the others at most once in farEvery.
	maxFolders, nearFolders = 5000, 32
	farEvery                = time.Second
)

// unsearched folders hold what tools made or fetched, and none of the user's secrets.
var unsearched = strings.Fields(".git .hg .svn node_modules .venv venv site-packages __pycache__ .tox .cache vendor target")

// watched is the files that a filter learns from, and the folders in which more may appear.
type watched struct {
	roots []string

	mu        sync.Mutex // guards the rest
	folders   []*place
	files     []*place
	known     map[string]bool
	lookedFar time.Time
}

// place is a file or a folder, as it was when it was last read.
type place struct {
	path string
	// whole means all the values of a file, or all the folders in a folder.
	whole    bool
	modified time.Time
	size     int64
}

// changed also holds for a place that was changed just now, since a second change may get the same time.
func (p *place) changed() bool {
	const tick = 20 * time.Millisecond
	info, err := os.Stat(p.path)
	if err != nil || info.ModTime().Equal(p.modified) && info.Size() == p.size || !info.IsDir() && !info.Mode().IsRegular() {
		return false
	}
	p.modified, p.size = info.ModTime(), info.Size()
	if time.Since(p.modified).Abs() < tick {
		p.modified = time.Time{}
	}
	return true
}

func (w *watched) add(list *[]*place, path string, whole bool) {
	if !w.known[path] {
		w.known[path] = true
		*list = append(*list, &place{path: path, whole: whole})
	}
}

func (w *watched) begin() {
	w.known = map[string]bool{}
	for _, root := range w.roots {
		w.add(&w.folders, root, true)
		for _, name := range mixedInProject {
			w.add(&w.files, filepath.Join(root, name), false)
		}
	}
	home, _ := os.UserHomeDir()
	for _, dir := range w.roots {
		for dir = filepath.Dir(dir); dir != filepath.Dir(dir) && dir != os.TempDir(); dir = filepath.Dir(dir) {
			w.add(&w.folders, dir, false)
		}
	}
	for _, name := range slices.Concat(logins, mixed) {
		w.add(&w.files, filepath.Join(home, name), slices.Contains(logins, name))
	}
	for _, path := range filepath.SplitList(os.Getenv("KUBECONFIG")) {
		w.add(&w.files, path, true)
	}
}

func (w *watched) search(folder *place) {
	entries, _ := os.ReadDir(folder.path) // what cannot be listed has nothing to learn from
	for _, entry := range entries {
		switch path := filepath.Join(folder.path, entry.Name()); {
		case !entry.IsDir() && IsFile(path):
			w.add(&w.files, path, true)
		case entry.IsDir() && folder.whole && len(w.folders) < maxFolders && !slices.Contains(unsearched, entry.Name()):
			w.add(&w.folders, path, true)
		}
	}
}

// Refresh learns from the files that are new or have changed. A path that is given counts from now
// on if it is a file of secrets, wherever it is.
func (f *Filter) Refresh(paths ...string) {
	w := &f.files
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.known == nil {
		w.begin()
		f.addEnviron()
	}
	for _, path := range paths {
		if IsFile(path) {
			w.add(&w.files, path, true)
		}
	}
	far := time.Since(w.lookedFar) > farEvery
	for i, old := 0, len(w.folders); i < len(w.folders); i++ {
		if (far || i < nearFolders || i >= old) && w.folders[i].changed() {
			w.search(w.folders[i])
		}
	}
	if far {
		w.lookedFar = time.Now()
	}
	for _, file := range w.files {
		if file.changed() && file.size <= maxFile {
			data, _ := os.ReadFile(file.path) // nor can a command read it
			f.learnFile(data, file.whole)
		}
	}
}

// AddFile makes the values of a file of secrets known that is not on disk, such as one in git's history.
func (f *Filter) AddFile(content []byte) { f.learnFile(content[:min(len(content), maxFile)], true) }

func (f *Filter) learnFile(content []byte, whole bool) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	f.learn(valuesIn(string(text), whole))
}
