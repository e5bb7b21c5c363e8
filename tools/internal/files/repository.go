package files

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/sys"
)

const gitTimeout = 20 * time.Second

// Repository returns the top of the git working tree that dir is in, or "".
func Repository(dir string) string {
	for ; !exists(dir + "/.git"); dir = filepath.Dir(dir) {
		if dir == "/" {
			return ""
		}
	}
	return dir
}

// GitDirs returns the resolved git directory of the working tree at top, and the one that it shares
// with the other working trees of its repository. They differ only in a linked working tree.
func GitDirs(top string) (own, common string) {
	own, _ = Resolve(top + "/.git")
	if named := pointer(own, top, "gitdir: "); named != "" {
		own = named
	}
	if named := pointer(own+"/commondir", own, ""); named != "" {
		return own, named
	}
	return own, own
}

// pointer returns the resolved path that a file of git's holds after prefix, relative to dir, or "".
func pointer(file, dir, prefix string) string {
	text, err := ReadAll(file)
	if err != nil {
		return ""
	}
	path, _ := Resolve(Abs(dir, strings.TrimPrefix(strings.TrimSpace(string(text)), prefix)))
	return path
}

// OuterGitDir returns the git directory that a commit in dir writes to, if the repository itself
// vouches for it. A .git file is only the project's word, and could name any folder.
func OuterGitDir(dir string) string {
	top := Repository(dir)
	if top == "" {
		return ""
	}
	own, common := GitDirs(top)
	linked := common == filepath.Dir(filepath.Dir(own)) && pointer(own+"/gitdir", own, "") == top+"/.git"
	outer := Repository(filepath.Dir(top))
	submodule := outer != "" && own == common && Under(outer+"/.git/modules", own)
	if (common == top+"/.git" || linked || submodule) && exists(common+"/objects") {
		return common
	}
	return ""
}

// readGit returns the output of a git command that only reads, in a repository that may be anyone's.
func readGit(dir string, args ...string) (string, error) { return feedGit(dir, "", args...) }

// ParseGitConfig returns the settings in the text of a config file, as git config --list -z does.
func ParseGitConfig(text []byte) (string, error) {
	return feedGit("/", string(text), "config", "--file", "-", "--no-includes", "--list", "-z")
}

func feedGit(dir, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	return git.Reading(dir).Feed(ctx, input, args...)
}

// Index is what git tracks in one working tree.
type Index struct {
	// Paths are relative to the top, and sorted.
	Paths []string
	// Submodules are those of them that are repositories.
	Submodules []string
	// stamp is that of git's file, and sum is a digest of Paths.
	stamp string
	sum   [sha256.Size]byte
}

// indexes holds the latest few that were read, by the top of the working tree.
var indexes struct {
	sync.Mutex // guards byTop
	byTop      map[string]*Index
}

// ReadIndex returns what git tracks under top, which is nothing if git cannot say. Do not change the result.
func ReadIndex(top string) *Index {
	const maxCached = 64
	own, _ := GitDirs(top)
	info, err := os.Stat(own + "/index")
	if top == "" || err != nil {
		return &Index{}
	}
	index := &Index{stamp: fmt.Sprint(info.ModTime(), info.Size(), sys.Inode(info))}
	indexes.Lock()
	defer indexes.Unlock()
	if cached := indexes.byTop[top]; cached != nil && cached.stamp == index.stamp {
		return cached
	}
	listing, _ := readGit(top, "ls-files", "--stage", "-z")
	for entry := range strings.SplitSeq(listing, "\x00") {
		_, path, found := strings.Cut(entry, "\t")
		if !found {
			continue
		}
		index.Paths = append(index.Paths, strings.Clone(path))
		if strings.HasPrefix(entry, "160000 ") {
			index.Submodules = append(index.Submodules, strings.Clone(path))
		}
	}
	index.sum = sha256.Sum256([]byte(strings.Join(index.Paths, "\x00")))
	if indexes.byTop == nil || len(indexes.byTop) == maxCached {
		indexes.byTop = map[string]*Index{}
	}
	indexes.byTop[top] = index
	return index
}

// holds reports whether the relative path is tracked, or is a folder with something tracked in it.
func (x *Index) holds(path string) bool {
	if _, found := slices.BinarySearch(x.Paths, path); found {
		return true
	}
	i, _ := slices.BinarySearch(x.Paths, path+"/")
	return i < len(x.Paths) && strings.HasPrefix(x.Paths[i], path+"/")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
