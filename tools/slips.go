package tools

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/tools/internal/files"
)

// This file catches the slips that models make when they copy a name or a file.

// meantPath finds the file whose name differs from path only in spaces. Some models cannot write
// a Chinese name with digits or Latin letters in it without putting spaces around those.
func (k *Kit) meantPath(path string) string {
	if utf8.RuneCountInString(path) == len(path) || !strings.Contains(path, " ") || exists(files.Abs(k.project.Root, path)) {
		return path
	}
	dir, name := filepath.Split(strings.TrimSuffix(path, "/"))
	dir = k.meantPath(dir)
	entries, _ := os.ReadDir(files.Abs(k.project.Root, dir)) // a missing folder has no such file
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return squeeze(entry.Name()) != squeeze(name) })
	if len(entries) == 1 {
		name = entries[0].Name()
	}
	if dir == "" {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

var lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ *(\d{1,7})(?:\||\t|→)`) })

// numbering is how much of a text looks copied from a numbered listing.
type numbering struct {
	lines, numbered int
	first           int
	// bare is the text without the numbers.
	bare string
}

func numberingOf(text string) (n numbering) {
	var bare strings.Builder
	for line := range strings.Lines(text) {
		n.lines++
		if found := lineNumber().FindStringSubmatch(line[:min(len(line), 20)]); found != nil {
			if n.numbered == 0 {
				n.first, _ = strconv.Atoi(found[1])
			}
			n.numbered++
			line = line[len(found[0]):]
		}
		bare.WriteString(line)
	}
	n.bare = bare.String()
	return n
}

func (n numbering) mostly() bool { return n.numbered*2 > n.lines }

// withoutLineNumbers returns what a write means if its content was copied from read's listing.
func withoutLineNumbers(path, old, content string) (string, error) {
	isData := slices.Contains([]string{".csv", ".tsv", ".psv", ".tbl", ".dat"}, strings.ToLower(filepath.Ext(path)))
	if isData || old == "" && filepath.Ext(path) == ".txt" {
		return content, nil
	}
	switch n := numberingOf(content); {
	case !n.mostly(), numberingOf(old).mostly(), old == "" && n.first != 1:
		return content, nil
	case n.first == 1 && n.numbered == n.lines && old != "":
		return n.bare, nil
	}
	return "", errors.New("content has line numbers, which read shows but the file must not hold. Send it without them. If they are data, write the file with a command")
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const (
		opening = `^\s*(?:#|//|/\*|\{/\*|<!--|--|;|\(|\[|\.\.\.|…)`
		english = `rest of|the rest|remaining|existing (?:code|content|impl|lines)|unchanged|as before|same as|omitted|truncated|remains? the same|other (?:code|methods|functions)`
		chinese = `其余|其他.*不变|省略|保持不变|同上|原有|剩余`
	)
	return regexp.MustCompile(`(?i)` + opening + `.{0,40}(?:` + english + `|` + chinese + `)|^\s*(?:#|//)\s*(?:\.\.\.|…+)\s*$`)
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
// plain one, or returns "".
func lookalike(have, want string) string {
	names := map[rune]string{'\u00a0': "a no-break space", '\u202f': "a narrow no-break space", '\u3000': "a full-width space",
		'\u200b': "a zero-width space", '\u00ad': "a soft hyphen", '\u2011': "a no-break hyphen", '–': "an en dash",
		'‘': "a curly quote", '’': "a curly quote", '“': "a curly quote", '”': "a curly quote"}
	for _, r := range have {
		name, named := names[r]
		if !named && r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) {
			name = "an invisible character"
		}
		if name != "" && !strings.ContainsRune(want, r) {
			return fmt.Sprintf(`The file has %s (%U) here, which oldString lacks. In JSON it is \u%04x. `, name, r, r)
		}
	}
	return ""
}
