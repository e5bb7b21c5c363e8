package tools

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// This file catches the slips that models make when they copy a file.

var lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ *(\d{1,7})(?:\||\t|→)`) })

// numbering is how much of a text looks copied from a numbered listing.
type numbering struct {
	lines, numbered int
	first           int
}

func numberingOf(text string) (n numbering) {
	for line := range strings.Lines(text) {
		n.lines++
		if found := lineNumber().FindStringSubmatch(line[:min(len(line), 20)]); found != nil {
			if n.numbered == 0 {
				n.first, _ = strconv.Atoi(found[1])
			}
			n.numbered++
		}
	}
	return n
}

func (n numbering) mostly() bool { return n.numbered*2 > n.lines }

// checkLineNumbers refuses a write whose content was copied from read's listing.
func checkLineNumbers(path, old, content string) error {
	isData := slices.Contains([]string{".csv", ".tsv", ".psv", ".tbl", ".dat"}, strings.ToLower(filepath.Ext(path)))
	if isData || old == "" && filepath.Ext(path) == ".txt" {
		return nil
	}
	if n := numberingOf(content); !n.mostly() || numberingOf(old).mostly() || old == "" && n.first != 1 {
		return nil
	}
	return errors.New("content has line numbers, which read shows but the file must not hold. Send it without them. If they are data, write the file with a command")
}

// placeholder matches a remark that stands for code. Words such as "remaining" are common in real
// comments too, so it must have dots, or say that code is left out, or say nothing else.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const (
		opening = `(?:#+|//|/\*|\{/\*|<!--|--|;|\(|（|\[)`
		dots    = `(?:\.\.\.|…)`
		other   = `(?:rest|remaining|remainder|existing|other|previous|original|其余|其他|其它|剩余|剩下|原有|现有|以下|后面)`
		code    = `(?:code|file|contents?|implementation|lines|functions?|methods?|class|imports|代码|内容|部分|函数|方法|逻辑|实现)`
		same    = `(?:unchanged|as before|as above|(?:remains?|stays?|is|are) the same|omitted|truncated|不变|省略|同上)`
		filler  = `(?:[^\pL\pN]|the|of|your|all|keep|same|goes|here|is|are|remains?|for brevity|的|保持|此处)*`
	)
	forms := []string{
		opening + `?\s*` + dots + `.{0,40}(?:` + other + `|` + same + `)`,
		opening + `.{0,40}(?:` + other + `|` + same + `).{0,40}` + dots,
		opening + filler + other + `.{0,40}` + same + filler + `$`,
		opening + filler + `(?:` + other + filler + code + `|` + code + filler + same + `|` + same + `(?:` + filler + `(?:` + other + `|` + code + `))*)` + filler + `$`,
		`(?:#|//)\s*` + dots + `+\s*$`,
	}
	return regexp.MustCompile(`(?i)^(?:` + strings.Join(forms, "|") + `)`)
})

// checkPlaceholder refuses a write that drops lines of the file and leaves a remark in their place.
func checkPlaceholder(old, content string) error {
	const longestRemark = 120
	if strings.Count(content, "\n") >= strings.Count(old, "\n") && len(content) >= len(old) {
		return nil
	}
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if len(line) <= longestRemark && placeholder().MatchString(line) && !strings.Contains(old, line) {
			return fmt.Errorf("the line %q would be saved in place of real code, since write replaces the whole file. Use edit, or send the whole file", line)
		}
	}
	return nil
}

// lookalike names the first character of have that want lacks and that a reader cannot tell from a
// plain one, or returns "". The sentence calls the two by haveName and wantName.
func lookalike(have, want, haveName, wantName string) string {
	names := map[rune]string{'\u00a0': "a no-break space", '\u202f': "a narrow no-break space", '\u3000': "a full-width space",
		'\u200b': "a zero-width space", '\u00ad': "a soft hyphen", '\u2011': "a no-break hyphen", '–': "an en dash",
		'‘': "a curly quote", '’': "a curly quote", '“': "a curly quote", '”': "a curly quote"}
	for _, r := range have {
		name, named := names[r]
		if !named && r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) {
			name = "an invisible character"
		}
		if name != "" && !strings.ContainsRune(want, r) {
			return fmt.Sprintf(`%s has %s (%U), which %s lacks. In JSON it is \u%04x. `, haveName, name, r, wantName, r)
		}
	}
	return ""
}
