package guide

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// matter is a file's front matter. A field is taken out as it is read, so that what is left is what cairn cannot use.
type matter map[string]field

type field struct {
	spelled string
	value   any
}

// labels describe a file to people or to a catalogue, and ask nothing of an agent.
const labels = "license version author authors tags category keywords homepage repository source metadata compatibility color title"

// settings are the fields that agents act on.
const settings = "name description whentouse argumenthint arguments allowedtools disallowedtools tools model effort agent context subtask " +
	"disablemodelinvocation userinvocable hooks paths globs alwaysapply permission permissions permissionmode maxturns steps skills mcpservers " +
	"memory background isolation mode temperature disable disabled hidden shell"

func foldKey(key string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(key)))
}

func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// splitMatter returns a Markdown file's front matter, which may be empty, and the rest.
func splitMatter(text string) (matter, string, error) {
	text = strings.TrimSpace(text)
	lines := strings.Split(text, "\n")
	isFence := func(line string) bool { return strings.TrimRightFunc(line, unicode.IsSpace) == "---" }
	if !isFence(lines[0]) {
		return matter{}, text, nil
	}
	length := slices.IndexFunc(lines[1:], isFence)
	if length < 0 {
		return nil, "", errors.New("its front matter has no closing ---")
	}
	// Text that was copied from a web page has spaces that YAML takes for letters.
	head := strings.NewReplacer("\u00a0", " ", "\u3000", " ", "\u202f", " ", "\u200b", "").Replace(strings.Join(lines[1:1+length], "\n"))
	var values map[string]any
	err := yaml.Unmarshal([]byte(head), &values)
	if err != nil {
		values, err = looseFields(head)
	}
	m := matter{}
	for key, value := range values {
		m[foldKey(key)] = field{key, value}
	}
	return m, strings.TrimSpace(strings.Join(lines[2+length:], "\n")), err
}

// looseFields reads front matter that is not valid YAML field by field, as other agents do. The
// usual cause is a colon in a description.
func looseFields(head string) (map[string]any, error) {
	texts, current := map[string][]string{}, ""
	for line := range strings.SplitSeq(strings.ReplaceAll(head, "\t", "  "), "\n") {
		end := strings.IndexAny(line, ":：")
		key := line[:max(end, 0)]
		isKey := key != "" && !strings.ContainsAny(strings.TrimRight(key, " "), " #") && key[0] != '-'
		switch {
		case isKey && (foldKey(current) != "description" || among(labels+" "+settings, foldKey(key))):
			current = strings.TrimSpace(key)
			if texts[current] != nil {
				return nil, fmt.Errorf("its front matter sets %.40s twice", current)
			}
			texts[current] = []string{strings.TrimLeft(line[end:], ":：")}
		case current != "":
			texts[current] = append(texts[current], line)
		case strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#"):
			return nil, fmt.Errorf("its front matter has a line that is not NAME: VALUE: %.40s", line)
		}
	}
	values := map[string]any{}
	for key, lines := range texts {
		text := strings.Join(lines, "\n")
		var one map[string]any
		values[key] = strings.TrimSpace(text)
		if yaml.Unmarshal([]byte("value: "+text), &one) == nil && len(one) == 1 {
			values[key] = one["value"]
		}
	}
	return values, nil
}

func (m matter) take(key string) any {
	defer delete(m, key)
	return m[key].value
}

// text takes a field as one line.
func (m matter) text(key string) string {
	value := m.take(key)
	if value == nil {
		return ""
	}
	return strings.Join(strings.Fields(fmt.Sprint(value)), " ")
}

// flag takes a field that is true or false. One that is neither stays, and counts as unsure.
func (m matter) flag(key string, absent, unsure bool) bool {
	if m[key].value == nil {
		delete(m, key)
		return absent
	}
	word := strings.ToLower(strings.Trim(fmt.Sprint(m[key].value), " “”‘’"))
	if !among("true yes on 1 false no off 0", word) {
		return unsure
	}
	delete(m, key)
	return among("true yes on 1", word)
}

// list takes a YAML list, or words with commas or spaces between them. Brackets keep a word whole,
// as in Bash(git diff:*) or *.{ts,tsx}. It is nil only if the field has no value.
func (m matter) list(key string) []string {
	switch value := m.take(key).(type) {
	case nil:
		return nil
	case []any:
		words := []string{}
		for _, item := range value {
			words = append(words, strings.TrimSpace(fmt.Sprint(item)))
		}
		return rejoin(words)
	default:
		text := fmt.Sprint(value)
		if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			text = text[1 : len(text)-1]
		}
		return splitWords(text)
	}
}

func splitWords(text string) []string {
	words, depth := []string{}, 0
	for _, word := range strings.FieldsFunc(text, func(r rune) bool {
		depth += strings.Count("({", string(r)) - strings.Count(")}", string(r))
		return depth <= 0 && (unicode.IsSpace(r) || strings.ContainsRune(",，、;", r))
	}) {
		word = strings.Trim(word, `"'“”‘’`)
		if word != "" && word != "-" {
			words = append(words, word)
		}
	}
	return words
}

// rejoin mends the items that YAML has cut at a comma within round brackets.
func rejoin(items []string) []string {
	words := []string{}
	for _, item := range items {
		if last := len(words) - 1; last >= 0 && strings.Count(words[last], "(") > strings.Count(words[last], ")") {
			words[last] += "," + item
		} else {
			words = append(words, item)
		}
	}
	return words
}

// unused names the fields that nothing has taken.
func (m matter) unused() (names []string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if !among(labels, key) && m[key].value != nil {
			names = append(names, fmt.Sprintf("%.40s", m[key].spelled))
		}
	}
	return names
}

// describe takes the description, or else makes one of the body's first line.
func (m matter) describe(body string) string {
	const longest = 1536
	firstLine, _, _ := strings.Cut(body, "\n")
	description := cmp.Or(m.text("description"), strings.TrimSpace(firstLine))
	return fmt.Sprintf("%.*s", longest, strings.TrimSpace(description+" "+m.text("whentouse")))
}
