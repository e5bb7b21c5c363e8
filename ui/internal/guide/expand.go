package guide

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var (
	inlineShell = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?ms)^[ \t]*```![ \t]*\n(.*?)\n[ \t]*```|(^|[^\\w`!])!`([^`\n]+)`")
	})
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\?\$(?:ARGUMENTS\[\d+\]|ARGUMENTS|\d+(?:[.,]\d)?|\{\w+\}|[A-Za-z_]\w*)`)
	})
	wordZero = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^\\])\$0($|[^\d.]|\.($|\D))`) })
)

// Expand returns the text that the prompt stands for. The user's arguments go in its placeholders,
// and after it if any is left over, and variables in those such as ${CLAUDE_PROJECT_DIR}. Each !`command` is given to
// shell, and stands for what that returns. Nothing that is put in is looked at again.
func (p Prompt) Expand(arguments string, variables map[string]string, shell func(command string) string) string {
	f := filler{Prompt: p, all: arguments, words: Words(arguments), variables: variables}
	if !wordZero().MatchString(p.Body) {
		f.first = 1
	}
	var text strings.Builder
	if p.isSkill {
		text.WriteString("The files of this skill are in " + filepath.Dir(p.Path) + "\n\n")
	}
	done := 0
	for _, at := range inlineShell().FindAllStringSubmatchIndex(p.Body, -1) {
		start, command := at[0], ""
		if at[2] >= 0 {
			command = p.Body[at[2]:at[3]]
		} else {
			start, command = at[5], p.Body[at[6]:at[7]]
		}
		text.WriteString(f.fill(p.Body[done:start], false))
		text.WriteString(shell(f.fill(command, true)))
		done = at[1]
	}
	text.WriteString(f.fill(p.Body[done:], false))
	if len(f.taken) < len(f.words) {
		text.WriteString("\n\n" + arguments)
	}
	return strings.TrimSpace(text.String())
}

// filler puts one call's arguments in placeholders.
type filler struct {
	Prompt
	all       string
	words     []string
	variables map[string]string
	// first is the number of the first word.
	first int
	// taken has the words that placeholders have taken.
	taken map[int]bool
}

func (f *filler) word(i int) string {
	if i < 0 || i >= len(f.words) {
		return ""
	}
	if f.taken == nil {
		f.taken = map[int]bool{}
	}
	f.taken[i] = true
	return f.words[i]
}

func (f *filler) fill(text string, inShell bool) string {
	var filled strings.Builder
	done := 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		mark := text[at[0]:at[1]]
		escaped := mark[0] == '\\'
		values, known := f.valueOf(strings.Trim(mark, `\${}`), mark, inShell)
		if !known {
			continue
		}
		filled.WriteString(text[done:at[0]])
		done = at[1]
		switch {
		case escaped:
			filled.WriteString(mark[1:])
		case inShell:
			filled.WriteString(shellWords(values, openQuote(filled.String())))
		default:
			filled.WriteString(strings.Join(values, " "))
		}
	}
	return filled.String() + text[done:]
}

func (f *filler) valueOf(name, mark string, inShell bool) (values []string, known bool) {
	if mark[0] == '\\' { // it takes no word
		return nil, !inShell && (unicode.IsDigit(rune(name[0])) || strings.HasPrefix(name, "ARGUMENTS"))
	}
	if index, isIndexed := strings.CutPrefix(name, "ARGUMENTS["); isIndexed {
		i, _ := strconv.Atoi(strings.TrimSuffix(index, "]")) // one that is too large is no word's
		return []string{f.word(i)}, true
	}
	if name == "ARGUMENTS" {
		for i := range f.words {
			f.word(i)
		}
		if inShell {
			return f.words, true
		}
		return []string{f.all}, true
	}
	// A skill has $1 in its sample code, and any text may have a price.
	if n, err := strconv.Atoi(name); err == nil && n <= 9 && (!f.isSkill || n-f.first < len(f.words)) {
		return []string{f.word(n - f.first)}, true
	}
	if i := slices.Index(f.parameters, name); i >= 0 {
		return []string{f.word(i)}, true
	}
	if i := slices.IndexFunc(f.words, func(word string) bool { return strings.HasPrefix(word, name+"=") }); i >= 0 && name == strings.ToUpper(name) {
		return []string{f.word(i)[len(name)+1:]}, true // as in Codex
	}
	if name == "CLAUDE_SKILL_DIR" {
		return []string{filepath.Dir(f.Path)}, true
	}
	value, known := f.variables[name]
	return []string{value}, known
}

// openQuote returns the quote that is open at the end of a piece of shell, or 0.
func openQuote(text string) (quote byte) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	return quote
}

// shellWords spells words so that a shell takes them as text, within quote or outside any.
func shellWords(words []string, quote byte) string {
	switch joined := strings.Join(words, " "); quote {
	case '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(joined)
	case '\'':
		return strings.ReplaceAll(joined, "'", `'\''`)
	}
	var spelled []string
	for _, word := range words {
		if strings.ContainsAny(word, " \t\r\n!\"#$&'()*;<>?[\\]^`{|}~") {
			word = "'" + shellWords([]string{word}, '\'') + "'"
		}
		spelled = append(spelled, word)
	}
	return strings.Join(spelled, " ")
}

// Words splits what follows a command at its spaces. Quotes keep words together, but an apostrophe does not.
func Words(text string) (words []string) {
	closers := map[rune]string{'"': `"`, '\'': "'", '“': "”"}
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		end := strings.IndexFunc(text+" ", unicode.IsSpace)
		word, rest := text[:end], text[end:]
		name := word[:strings.IndexByte(word, '=')+1]
		if strings.ContainsAny(name, `"'“`) {
			name = ""
		}
		opener := []rune(cmp.Or(word[len(name):], " "))[0]
		if closer := closers[opener]; closer != "" {
			if quoted, after, closed := strings.Cut(text[len(name)+len(string(opener)):], closer); closed {
				word, rest = name+quoted, after
			}
		}
		words, text = append(words, word), rest
	}
	return words
}
