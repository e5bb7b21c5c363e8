package files

import (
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

// last returns the rule that decides about path, or nil.
func (rules ignoreRules) last(path string, isDir bool) *ignoreRule {
	name := filepath.Base(path)
	for i := len(rules) - 1; i >= 0; i-- {
		rule, subject := &rules[i], name
		if rule.anchor {
			subject = path[len(rule.dir)+1:]
		}
		if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return rule
		}
	}
	return nil
}

func (rules ignoreRules) match(path string, isDir bool) bool {
	rule := rules.last(path, isDir)
	return rule != nil && !rule.negate
}
