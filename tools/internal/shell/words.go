package shell

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxFields  = 10_000
	maxEntries = 100_000
)

// pattern is a regular expression that costs nothing until it is used.
type pattern func() *regexp.Regexp

func lazy(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func (p pattern) MatchString(s string) bool { return p().MatchString(s) }

var (
	number = lazy(`^\d+(\.\d+)?[smh]?$`)
	// Bash and the library may expand these differently: character classes, a glob that could
	// match "..", and any tilde but the user's own.
	unportable = lazy(`\[.*\]|(^|[/{,])\.[^/]*[*?]|(^|[{,])~[^/]|[{,]~`)
)

// expand returns the fields of a word, or [Unknown].
func (s *Script) expand(word *syntax.Word, dir string) []string {
	if !s.static(word, dir) {
		return []string{Unknown}
	}
	config := &expand.Config{
		Env: expand.ListEnviron("HOME="+os.Getenv("HOME"), "PWD="+dir, "PATH="+os.Getenv("PATH"), "?=0"),
		ReadDir2: func(path string) ([]fs.DirEntry, error) {
			if s.budget < 0 {
				return nil, errors.New("too many files")
			}
			entries, err := os.ReadDir(path)
			s.budget -= len(entries) + 1
			return entries, err
		},
	}
	var fields []string
	for field, err := range expand.FieldsSeq(config, word) {
		s.budget--
		if err != nil || s.budget < 0 || len(fields) == maxFields {
			return []string{Unknown}
		}
		fields = append(fields, field)
	}
	return fields
}

// static reports whether a word's value can be known now, and records whatever it would run.
func (s *Script) static(word *syntax.Word, dir string) bool {
	known := true
	var unquoted strings.Builder // the word, with each quoted part as one character
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			unquoted.WriteString(part.Value)
		case *syntax.SglQuoted:
			unquoted.WriteString(standIn(part.Value))
			known = known && !part.Dollar
		case *syntax.DblQuoted:
			unquoted.WriteString(standIn(strings.TrimPrefix(source(part), `"`)))
			known = known && !part.Dollar
			for _, inner := range part.Parts {
				known = s.staticPart(inner, dir) && known
			}
		default:
			unquoted.WriteByte('x')
			known = s.staticPart(part, dir) && known
		}
	}
	return known && !unportable.MatchString(unquoted.String())
}

// standIn keeps of quoted text only the dots and slashes, which matter to a glob beside it.
func standIn(quoted string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '.', '/':
			return r
		case '"':
			return -1
		}
		return 'x'
	}, quoted)
}

func (s *Script) staticPart(part syntax.WordPart, dir string) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		return true
	case *syntax.ParamExp:
		if text := source(part); part.Param != nil && (text == "$"+part.Param.Value || text == "${"+part.Param.Value+"}") {
			return slices.Contains([]string{"HOME", "PWD", "PATH", "?"}, part.Param.Value)
		}
	}
	s.doubt("it has a substitution")
	s.inside(part, []string{dir})
	return false
}

// Fields returns the words of one simple command, with quotes removed and nothing expanded.
func Fields(text string) ([]string, error) {
	var fields []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		plain := true
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node.(type) {
			case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
			default:
				plain = false
			}
			return plain
		})
		if !plain {
			return nil, errors.New("variables and substitutions cannot be matched")
		}
		expanded, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=" + os.Getenv("HOME"))}, word)
		if err != nil {
			return nil, err
		}
		fields = append(fields, expanded...)
	}
	return fields, nil
}

// Quote returns words as a line that a shell splits back into them.
func Quote(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n!\"#$&'()*;<>?[\\]^`{|}~") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
