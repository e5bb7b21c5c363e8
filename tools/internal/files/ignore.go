package files

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignoreRule is one line of a gitignore file.
type ignoreRule struct {
	dir     string // the folder that it is relative to
	glob    string
	anchor  bool // the glob is for the whole relative path, not the name alone
	dirOnly bool
	negate  bool
}

// ignoreRules are ordered as git ranks them: the last match decides.
type ignoreRules []ignoreRule

func parseIgnore(dir, text string) ignoreRules {
	var rules ignoreRules
	for line := range strings.Lines(strings.TrimPrefix(text, utf8Mark)) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && len(glob) < len(line) {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		rule := ignoreRule{dir: strings.TrimSuffix(dir, "/")}
		glob, rule.negate = strings.CutPrefix(glob, "!")
		glob, rule.dirOnly = strings.CutSuffix(glob, "/")
		rule.anchor = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // what is in the folder, not the folder
		}
		// Git has no braces.
		rule.glob = strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(glob, "/"), "{", `\{`), "}", `\}`)
		if doublestar.ValidatePattern(rule.glob) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// with adds the rules in file, which are relative to dir.
func (rules ignoreRules) with(dir, file string) ignoreRules {
	text, err := ReadAll(file)
	if err != nil {
		return rules
	}
	return append(slices.Clip(rules), parseIgnore(dir, string(text))...)
}

func (rules ignoreRules) match(path string, isDir bool) bool {
	name := filepath.Base(path)
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchor {
			subject = path[len(rule.dir)+1:]
		}
		if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negate
		}
	}
	return false
}

// inheritedRules returns the rules that reach start from above it: from the top of its
// repository or, if it is in none, from root. There are none if they hide all of start,
// since naming a folder asks to see it.
func inheritedRules(root, start string) ignoreRules {
	var rules ignoreRules
	top := Repository(start)
	switch {
	case top != "":
		rules = rules.with(top, userIgnoreFile()).with(top, top+"/.git/info/exclude")
	case Under(root, start):
		top = root
	default:
		return nil
	}
	if top == start {
		return rules
	}
	for name := range strings.SplitSeq(strings.TrimPrefix(start[len(top):], "/"), "/") {
		rules = rules.with(top, top+"/.gitignore")
		if top = filepath.Join(top, name); rules.match(top, true) {
			return nil
		}
	}
	if rules.match(start+"/any name at all", true) {
		return nil
	}
	return rules
}

// Repository returns the top of the git working tree that dir is in, or "".
func Repository(dir string) string {
	for ; !exists(dir + "/.git"); dir = filepath.Dir(dir) {
		if dir == "/" {
			return ""
		}
	}
	return dir
}

func userIgnoreFile() string {
	// An error means that the key is unset or git is missing.
	set, _ := exec.Command("git", "config", "--global", "--includes", "--path", "core.excludesFile").Output()
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), Abs("", "~/.config"))
	return cmp.Or(strings.TrimSpace(string(set)), config+"/git/ignore")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
