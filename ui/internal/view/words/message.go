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

// pattern recognises the messages that one format makes.
type pattern struct {
	english    *regexp.Regexp
	translated string
}

const verb = `%[.\d]*[a-z]`

var chinesePatterns = sync.OnceValue(func() (patterns []pattern) {
	messages, verbs := chinese().Messages, regexp.MustCompile(verb)
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, format := range slices.SortedFunc(maps.Keys(messages), longestFirst) {
		literals := verbs.Split(format, -1)
		for i, literal := range literals {
			literals[i] = regexp.QuoteMeta(literal)
		}
		patterns = append(patterns, pattern{regexp.MustCompile(`(?s)^` + strings.Join(literals, `(.*?)`) + `$`), messages[format]})
	}
	return patterns
})

// Message translates a notice, a reason or an error that has already been formatted in English,
// since a model or a script may read the same text. One that the catalogue lacks stays as it is.
func Message(english string) string {
	if current.Messages == nil || len(english) > longestMessage {
		return english
	}
	for _, p := range chinesePatterns() {
		match := p.english.FindStringSubmatch(english)
		if match == nil {
			continue
		}
		var args []any
		for _, part := range match[1:] {
			args = append(args, Message(part))
		}
		return fmt.Sprintf(p.translated, args...)
	}
	if context, cause, wrapped := strings.Cut(english, ": "); wrapped {
		return Message(context) + ": " + Message(cause)
	}
	return english
}
