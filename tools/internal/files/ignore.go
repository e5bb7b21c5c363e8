package files

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// IgnoreOptions say what counts besides the .gitignore files.
type IgnoreOptions struct {
	// Personal adds the user's global ignore file and each repository's info/exclude.
	Personal bool
	// RepositoriesOnly leaves out the .gitignore files that are in no repository, as git and ripgrep do.
	RepositoriesOnly bool
	// Names are ignored unless a rule or git's index says otherwise. They have a space between them.
	Names string
}

// Ignore knows which entries of one folder git ignores. What git tracks is never ignored.
// It is safe for concurrent use, and reads no file until it is asked.
type Ignore struct {
	dir   string
	scope func() ignoreScope
}

// ignoreScope is all that applies in one folder.
type ignoreScope struct {
	options IgnoreOptions
	// base holds in every repository, and rules in this one.
	base, rules ignoreRules
	top         string
	index       func() *Index
	// closed is set in an ignored folder, which was entered only for the tracked files in it.
	closed bool
}

// NewIgnore returns the Ignore of the resolved folder start. Rules reach it from the top of its
// repository or, if it is in none, from root. Rules from above that hide all of start do not
// count, since naming a folder asks to see it.
func NewIgnore(root, start string, options IgnoreOptions) *Ignore {
	return &Ignore{start, sync.OnceValue(func() ignoreScope {
		s := ignoreScope{options: options, base: parseIgnore("", strings.ReplaceAll(options.Names, " ", "\n"))}
		top := Repository(start)
		s = s.in(top)
		if top == "" && Under(root, start) {
			top = root
		}
		if top != "" && top != start {
			s.rules = s.rules.down(top, start)
		}
		return s.at(start)
	})}
}

// in starts afresh at the top of a repository, where the rules of an outer one end.
func (s ignoreScope) in(top string) ignoreScope {
	s.top, s.rules, s.closed = top, nil, false
	s.index = sync.OnceValue(func() *Index { return ReadIndex(top) })
	if s.options.Personal && top != "" {
		_, common := GitDirs(top)
		s.rules = s.rules.with(top, userIgnoreFile()).with(top, common+"/info/exclude")
	}
	return s
}

// at adds the rules of dir's own .gitignore.
func (s ignoreScope) at(dir string) ignoreScope {
	if s.top != "" || !s.options.RepositoriesOnly {
		s.rules = s.rules.with(dir, dir+"/.gitignore")
	}
	return s
}

// down adds the rules of each folder from top to the parent of start.
func (rules ignoreRules) down(top, start string) ignoreRules {
	for name := range strings.SplitSeq(strings.TrimPrefix(start[len(top):], "/"), "/") {
		rules = rules.with(top, top+"/.gitignore")
		top = filepath.Join(top, name)
		if rules.match(top, true) {
			return nil
		}
	}
	if rules.match(start+"/any name at all", true) {
		return nil
	}
	return rules
}

// Enter returns the Ignore of a folder in this one.
func (g *Ignore) Enter(name string) *Ignore {
	dir := g.path(name)
	return &Ignore{dir, sync.OnceValue(func() ignoreScope {
		s := g.scope()
		s.closed = s.excludes(dir, true)
		if exists(dir + "/.git") {
			s = s.in(dir)
		}
		return s.at(dir)
	})}
}

// Ignores reports whether an entry of the folder is ignored. A .git always is.
func (g *Ignore) Ignores(name string, isDir bool) bool {
	s, path := g.scope(), g.path(name)
	return name == ".git" || s.excludes(path, isDir) && !s.index().holds(strings.TrimPrefix(path[len(s.top):], "/"))
}

// Includes reports whether a rule that starts with "!" names an entry of the folder.
func (g *Ignore) Includes(name string, isDir bool) bool {
	rule := g.scope().rules.last(g.path(name), isDir)
	return rule != nil && rule.negate
}

// Fingerprint changes when the folder's rules, those above it, or the names that git tracks do.
func (g *Ignore) Fingerprint() string {
	s, sum := g.scope(), sha256.New()
	fmt.Fprint(sum, slices.Concat(s.base, s.rules), s.index().sum)
	return string(sum.Sum(nil))
}

func (g *Ignore) path(name string) string { return strings.TrimSuffix(g.dir, "/") + "/" + name }

func (s ignoreScope) excludes(path string, isDir bool) bool {
	if s.closed {
		return true
	}
	if rule := s.rules.last(path, isDir); rule != nil {
		return !rule.negate
	}
	return s.base.match(path, isDir)
}

func userIgnoreFile() string {
	// An error means that the key is unset or git is missing.
	set, _ := readGit("/", "config", "--global", "--includes", "--path", "core.excludesFile")
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), Abs("", "~/.config"))
	return cmp.Or(strings.TrimSpace(set), config+"/git/ignore")
}
