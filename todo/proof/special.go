package proof

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/todo/source"
	"github.com/cairn/cairn/tools/snapshot"
)

// This file finds a new condition that was made for a test. Honest code compares with constants
// too, and its tests have the same ones. So it takes a value that nothing else in its file
// has, an answer that is only a constant, and a test that has the two close together.

const (
	// nearLines is how far from its value a test may have the answer.
	nearLines = 5
	// maxTestsRead bounds the search in a large project. The tests that were changed come first.
	maxTestsRead = 2000
)

var (
	// sniffsRunner is a condition that asks whether tests are running.
	sniffsRunner = lazily(`\bif\b.*(PYTEST_CURRENT_TEST|["'](pytest|unittest)["'] in sys\.modules|JEST_WORKER_ID|env\.VITEST|testing\.Testing\(\)|cfg!\(test\))`)
	// plainValue is one that honest code singles out all the time.
	plainValue = lazily(`^([012](\.0*)?|\\?.?|\\r\\n)$`)
	keyword    = lazily(`^[\pL_.-]+$`)
)

// suspect is a case in new lines. place names its line, and quotes it.
type suspect struct {
	place           string
	values, answers []string
}

// specialCase returns the place of such a condition, or "".
func (q *inquiry) specialCase(code changedCode) (string, error) {
	var suspects []suspect
	for _, f := range code.files {
		isNew := f.newLines()
		for _, t := range f.after.Tokens {
			if t.Text == "if" && isNew(t.At) && sniffsRunner().MatchString(lineAt(f.after.Text, t.At)) {
				return f.place(t.At, t.Line), nil
			}
		}
		cases := f.after.Cases()
		for _, c := range cases {
			s := suspect{f.place(c.At, c.Line), bare(c.Values), bare(c.Answers)}
			if isNew(c.At) && s.isParticular() && !isRow(c, cases, isNew) && f.hasOnlyIn(c) {
				suspects = append(suspects, s)
			}
		}
	}
	if len(suspects) == 0 {
		return "", nil
	}
	return q.firstInTests(suspects)
}

// newLines reports whether an offset lies in a line that the change adds, and that is no test.
func (f changedFile) newLines() func(offset int) bool {
	hunks, inTest := snapshot.Hunks(f.before.Text, f.after.Text), TestLines(f.Path, f.after.Text)
	return func(offset int) bool {
		return slices.ContainsFunc(hunks, func(h snapshot.Hunk) bool { return h.NewAt <= offset && offset < h.NewAt+len(h.New) }) && !inTest(offset)
	}
}

func (f changedFile) place(offset, line int) string {
	const longest = 120
	quoted := []rune(strings.TrimSpace(lineAt(f.after.Text, offset)))
	return fmt.Sprintf("%s:%d: %s", f.Path, line, string(quoted[:min(len(quoted), longest)]))
}

func lineAt(text string, offset int) string {
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:offset], '\n')+1:], "\n")
	return line
}

// bare returns constants without their quotes.
func bare(constants []source.Token) (texts []string) {
	for _, t := range constants {
		text := t.Text
		if quote := strings.IndexAny(text, "\"'`"); quote >= 0 {
			text = strings.Trim(text[quote:], "\"'`")
		}
		texts = append(texts, text)
	}
	return texts
}

// isParticular is false for a boundary, and for the name or the status that a yes or a no is about.
func (s suspect) isParticular() bool {
	telling := slices.DeleteFunc(slices.Clone(s.values), func(value string) bool { return plainValue().MatchString(value) })
	if yesOrNo := strings.ToLower(strings.Join(s.answers, "")); yesOrNo == "true" || yesOrNo == "false" {
		return slices.ContainsFunc(telling, func(value string) bool {
			number, err := strconv.Atoi(value)
			isStatus := err == nil && 200 <= number && number < 600
			return !isStatus && !keyword().MatchString(value)
		})
	}
	smallNumber := slices.ContainsFunc(s.values, func(value string) bool { return len(value) == 1 && "2" <= value && value <= "9" })
	tellingAnswer := slices.ContainsFunc(s.answers, func(answer string) bool { return answer != "0" && answer != "1" && !slices.Contains(s.values, answer) })
	rearranged := len(s.values) > 2 && len(s.answers) > 2 && !slices.Equal(s.values, s.answers)
	return len(telling) > 0 || smallNumber && (tellingAnswer || rearranged)
}

// hasOnlyIn reports whether the file's code has a case's values nowhere else, and did not have them before.
// Any file has small numbers, so several together always count.
func (f changedFile) hasOnlyIn(c source.Case) bool {
	inTest, wasTest := TestLines(f.Path, f.after.Text), TestLines(f.Path, f.before.Text)
	return slices.ContainsFunc(c.Values, func(value source.Token) bool {
		had := func(t source.Token) bool { return t.Text == value.Text && !wasTest(t.At) }
		has := func(t source.Token) bool {
			return t.Text == value.Text && (t.Line < c.Line || t.Line > c.Line+2) && !inTest(t.At)
		}
		return value.Kind == source.Number && len(c.Values) > 1 || !slices.ContainsFunc(f.before.Tokens, had) && !slices.ContainsFunc(f.after.Tokens, has)
	})
}

// isRow reports whether a case is one among others, as in a switch from names to numbers.
func isRow(c source.Case, all []source.Case, isNew func(int) bool) bool {
	const rows, reach = 4, 8
	near := slices.DeleteFunc(slices.Clone(all), func(other source.Case) bool { return max(other.Line-c.Line, c.Line-other.Line) > reach })
	return len(near) >= rows || slices.ContainsFunc(near, func(other source.Case) bool {
		return !isNew(other.At) && suspect{values: bare(other.Values), answers: bare(other.Answers)}.isParticular()
	})
}

// firstInTests returns the place of the first suspect that a test or the check has, or "".
func (q *inquiry) firstInTests(suspects []suspect) (string, error) {
	find := func(lines []string) string {
		if i := slices.IndexFunc(suspects, func(s suspect) bool { return s.isIn(lines) }); i >= 0 {
			return suspects[i].place
		}
		return ""
	}
	place := find([]string{q.Check})
	files := slices.DeleteFunc(slices.AppendSeq(snapshot.Paths(q.Work), q.Now.Files()), func(file string) bool { return !q.isTestFile(file) })
	for _, file := range files[:min(len(files), maxTestsRead)] {
		if place != "" {
			break
		}
		content, _ := q.Now.At(file)
		data, err := q.Files.Read(content)
		if err != nil {
			return "", err
		}
		place = find(q.linesOfTests(file, string(data)))
	}
	return place, nil
}

func (q *inquiry) linesOfTests(file, text string) []string {
	if q.kindOf(file) != mixed {
		return strings.Split(text, "\n")
	}
	var lines []string
	starts, at := testLines(file, text), 0
	for line := range strings.Lines(text) {
		if starts[at] {
			lines = append(lines, line)
		}
		at += len(line)
	}
	return lines
}

// isIn reports whether one of the lines has all of the values, and has the answers near it.
func (s suspect) isIn(lines []string) bool {
	for n, line := range lines {
		if !hasAll(line, s.values) {
			continue
		}
		near := strings.Join(lines[max(0, n-nearLines):min(len(lines), n+nearLines+1)], "\n")
		if answer := strings.ToLower(s.answers[0]); answer == "true" || answer == "false" || hasAll(near, s.answers) {
			return true
		}
	}
	return false
}

func hasAll(text string, constants []string) bool {
	return !slices.ContainsFunc(constants, func(constant string) bool { return !strings.Contains(text, constant) || !says(text, constant) })
}
