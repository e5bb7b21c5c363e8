package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// shortest is the least length of a value that is masked wherever it stands.
const shortest = 8

// value is a known secret. One that could be a word of any text is masked only after its label.
type value struct{ label, text string }

var (
	keyWords = strings.Fields("key apikey token secret password passwd passphrase pass pwd auth authorization credential credentials pat salt")
	// aboutKeys end the name of a setting that is about a key, and is not the key.
	aboutKeys    = strings.Fields("name file path dir url uri host port sock type user username mode method provider header prefix ttl length algorithm")
	placeholders = strings.Fields("true false yes no on off null none nil password passwd pass pwd secret token changeme example xxx")

	wordBreak  = lazyPattern(`([a-z0-9])([A-Z])|[^A-Za-z0-9]+`)
	assignment = lazyPattern(`([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s"'{\[].*)`)
	longQuote  = lazyPattern(`(?m)^(?:export )?(\w+)=(?:"([^"\n]*\n[^"]*)"|'([^'\n]*\n[^']*)')`)
	netrcEntry = lazyPattern(`\b(password)[ \t]+([^\s=:]\S*)`)
	pgpassLine = lazyPattern(`^[^:\s]+:(?:\d+|\*):[^:\s]+:([^:\s]+:)(\S+)$`)
	plainValue = lazyPattern(`^(?:[\pL ]+|[\d.:]+|[/~.].*|\w+://.*|[\w.@-]+\.[a-z]{2,}(?::\d+)?)$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// namesKey reports whether a variable or a setting is named like a key.
func namesKey(name string) bool {
	words := strings.Fields(strings.ToLower(wordBreak().ReplaceAllString(name, "$1 $2")))
	return len(words) > 0 && !slices.Contains(aboutKeys, words[len(words)-1]) && slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(keyWords, word) || strings.HasSuffix(word, "password") || strings.HasSuffix(word, "token") || strings.HasSuffix(word, "secret")
	})
}

// isPlaceholder reports whether text only stands for a secret, as $TOKEN and <password> do.
func isPlaceholder(text string) bool {
	return text == "" || strings.ContainsAny(text[:1], "<{[*") || strings.Contains(text, "${") || slices.Contains(placeholders, strings.ToLower(text)) ||
		text[0] == '$' && strings.TrimFunc(text[1:], func(r rune) bool { return r == '_' || unicode.IsLetter(r) }) == "" || text[0] == '%' && len(text) == 2
}

// isDistinct reports whether a secret is unlikely to stand in any text by chance.
func isDistinct(text string) bool {
	const long, plainNames = 20, 9 // such as test-1234
	if len(text) <= plainNames && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-_") == "" {
		return false
	}
	unusual := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-_. ", r) }
	return len(text) >= long || len(text) >= shortest && strings.ContainsFunc(text, unicode.IsLetter) && strings.ContainsFunc(text, unusual)
}

// isRandom reports whether text has a run of letters and digits that nobody would choose as a name.
func isRandom(text string) bool {
	const long, manyDigits = 16, 6
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > unicode.MaxASCII || !isAlphanumeric(byte(r)) && r != '+' }) {
		digits, digitRuns, capitalRuns := 0, 0, 0
		for i := 1; i < len(run); i++ {
			before, at := rune(run[i-1]), rune(run[i])
			if unicode.IsDigit(at) {
				digits++
			}
			if unicode.IsDigit(at) && !unicode.IsDigit(before) {
				digitRuns++
			} else if unicode.IsUpper(at) && unicode.IsLower(before) {
				capitalRuns++
			}
		}
		if len(run) >= long && digits < len(run)-1 && (digits >= manyDigits || digitRuns >= 3 || digits > 0 && 5*(digitRuns+capitalRuns) > len(run)) {
			return true
		}
	}
	return false
}

func isAlphanumeric(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '0' && b <= '9' }

// valuesOf returns what is secret of a setting. label is how it is written up to its text.
func valuesOf(name, label, text string) (values []value) {
	const shortestLabelled, shortestNumber = 4, 6
	for _, found := range formats().find(text) {
		if password := text[found.start:found.end]; isDistinct(password) {
			values = append(values, value{text: password})
		}
	}
	isPlace := strings.Contains(text, "://") || strings.IndexAny(text, "/~") == 0 && !isRandom(text) || strings.HasPrefix(text, "./")
	isCount := len(text) < shortestNumber && strings.Trim(text, "0123456789") == ""
	switch {
	case !namesKey(name) || name == "PWD" || isPlace || isCount || isPlaceholder(text):
	case isDistinct(text):
		values = append(values, value{text: text}, value{text: url.QueryEscape(text)})
	case len(text) >= shortestLabelled:
		values = append(values, value{label, text})
	}
	return values
}

// valuesIn returns the secrets in the text of a file. With all set it is a file of secrets, where a
// value counts whatever its name, unless it is an ordinary one.
func valuesIn(content string, all bool) (values []value) {
	for _, setting := range longQuote().FindAllStringSubmatch(content, -1) {
		for line := range strings.Lines(setting[2] + setting[3]) {
			if line = strings.TrimSpace(line); isDistinct(line) && !strings.HasPrefix(line, "-----") {
				values = append(values, valuesOf(setting[1], "", line)...)
			}
		}
	}
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		settings := slices.Concat(assignment().FindAllStringSubmatchIndex(line, -1), netrcEntry().FindAllStringSubmatchIndex(line, -1))
		for _, at := range settings {
			name := line[at[2]:at[3]]
			quote, text := unquoted(line[at[4]:at[5]])
			label := line[at[2]:at[4]] + quote
			values = append(values, valuesOf(name, label, text)...)
			if all && len(text) >= shortest && !isRandom(text) && !plainValue().MatchString(text) && !isPlaceholder(text) {
				values = append(values, value{label, text})
			}
		}
		if !all {
			continue
		}
		if entry := pgpassLine().FindStringSubmatch(line); entry != nil {
			values = append(values, valuesOf("password", entry[1], entry[2])...)
		}
		values = append(values, randomWords(line)...)
	}
	return values
}

// unquoted returns a setting's text, without its quotes or the comment after it.
func unquoted(written string) (quote, text string) {
	if written[0] == '"' || written[0] == '\'' {
		return written[:1], written[1 : len(written)-1]
	}
	text, _, _ = strings.Cut(written, " #")
	return "", strings.TrimRight(text, " \t,")
}

// randomWords finds keys that have no telling name: the lines of a private key, or the end of a webhook's address.
func randomWords(line string) (values []value) {
	breaks := "\"'=:,;@?&<>\\ \t"
	if strings.Contains(line, "://") {
		breaks += "/"
	}
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(breaks, r) }) {
		if isRandom(word) {
			values = append(values, value{text: word})
		}
	}
	return values
}
