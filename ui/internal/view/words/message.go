package words

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// longestMessage bounds what is matched against the patterns.
const longestMessage = 2000

const verb = `%[#.\d]*[a-zA-Z]`

// pattern recognises the messages that one format makes. It has one more literal than verbs.
type pattern struct {
	literals, verbs []string
	translated      string
}

// patternsOf puts the formats that say most first.
func patternsOf(translations map[string]string) (patterns []pattern) {
	verbs := regexp.MustCompile(verb)
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, format := range slices.SortedFunc(maps.Keys(translations), longestFirst) {
		patterns = append(patterns, pattern{verbs.Split(format, -1), verbs.FindAllString(format, -1), translations[format]})
	}
	return patterns
}

var (
	messagePatterns = sync.OnceValue(func() []pattern { return patternsOf(chinese().Messages) })
	helpPatterns    = sync.OnceValue(func() []pattern { return patternsOf(chinese().Help) })
)

// match returns what stands in message in place of each verb.
func (p pattern) match(message string) (args []string, ok bool) {
	rest, ok := strings.CutPrefix(message, p.literals[0])
	for i := 0; ok && i < len(p.verbs); i++ {
		var arg string
		if i == len(p.verbs)-1 {
			arg, ok = strings.CutSuffix(rest, p.literals[i+1])
			rest = ""
		} else {
			arg, rest, ok = strings.Cut(rest, p.literals[i+1])
		}
		ok = ok && (p.verbs[i] != "%d" || strings.Trim(arg, "-0123456789") == "")
		args = append(args, arg)
	}
	return args, ok && rest == ""
}

// translate goes by a pattern for the whole of english, or else line by line, or else cause by cause.
func translate(patterns []pattern, english string) string {
	for _, p := range patterns {
		parts, ok := p.match(english)
		if !ok {
			continue
		}
		var args []any
		for _, part := range parts {
			args = append(args, translate(patterns, part))
		}
		return fmt.Sprintf(p.translated, args...)
	}
	for _, joint := range []string{"\n", ": "} {
		if before, after, found := strings.Cut(english, joint); found {
			return translate(patterns, before) + joint + translate(patterns, after)
		}
	}
	return english
}

// Message translates text that is kept in English, since a log, a model or a script has it too: a
// result, or the reason for a verdict or a question. Use [Error] for what is still data.
// One that the catalogue lacks stays as it is.
func Message(english string) string {
	if current.Messages == nil || len(english) > longestMessage {
		return english
	}
	return translate(messagePatterns(), english)
}

// Help translates the output of --help. On each line, the words are in the last column.
func Help(english string) string {
	if current.Help == nil {
		return english
	}
	lines := strings.Split(english, "\n")
	lastColumn := regexp.MustCompile(`^(  [a-z]+ +[A-Z]| .*  +[^ ])`)
	for i, line := range lines {
		start := max(len(lastColumn.FindString(line))-1, 0)
		lines[i] = line[:start] + translate(helpPatterns(), line[start:])
	}
	return strings.Join(lines, "\n")
}
