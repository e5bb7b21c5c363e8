package source

import (
	"slices"
	"strings"
)

// Case is a condition that compares something with constants, and answers with constants alone.
type Case struct {
	// At is the offset of its line's first token.
	At, Line        int
	Values, Answers []Token
}

// Cases returns those whose condition stands on one line, and whose answer is on that or the next.
func (f *File) Cases() (cases []Case) {
	lines := f.lines()
	for n, line := range lines {
		condition, answer := parted(line)
		for next := n + 1; len(condition) > 0 && !slices.ContainsFunc(answer, isNotSymbol) && next < min(n+3, len(lines)); next++ {
			answer = lines[next]
		}
		values := slices.DeleteFunc(slices.Clone(condition), func(t Token) bool { return t.Kind != Number && t.Kind != String })
		if answers := constantsOf(answer); len(values) > 0 && len(answers) > 0 {
			cases = append(cases, Case{line[0].At, line[0].Line, values, answers})
		}
	}
	return cases
}

// lines returns the tokens of each line that has any.
func (f *File) lines() (lines [][]Token) {
	for i, t := range f.Tokens {
		if f.startsLine(i) {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], t)
	}
	return lines
}

func isNotSymbol(t Token) bool { return t.Kind != Symbol }

func among(texts ...string) func(Token) bool {
	return func(t Token) bool { return slices.Contains(texts, t.Text) }
}

// parted returns a line's condition from its first comparison on, and what the line says for the case that it holds.
func parted(line []Token) (condition, answer []Token) {
	start := slices.IndexFunc(line, among("==", "===", "equals", "strcmp", "Equal", "DeepEqual", "in", "case"))
	switch {
	case start >= 0 && (line[start].Text == "case" || slices.ContainsFunc(line, among("if", "elif", "elsif", "?"))):
		if constant := slices.IndexFunc(line[:start], func(t Token) bool { return t.Kind == Number || t.Kind == String }); constant >= max(0, start-2) {
			start = constant // the constant stands on the left
		}
	case slices.ContainsFunc(line, among("=>")) && (line[0].Kind == Number || line[0].Kind == String || line[0].Text == "(" && line[1].Kind != Word):
		start = 0 // an arm of a match
	default:
		return nil, nil
	}
	depth := 0
	for i := start + 1; i < len(line); i++ {
		switch t := line[i]; {
		case depth > 0:
		case t.Text == "else": // Python's answer comes first
			head := line[:max(0, slices.IndexFunc(line, among("if")))]
			return line[start:i], head
		case among(":", "?", "=>", "->", "then", "return")(t), t.Text == "{" && (line[i-1].End() < t.At || line[i-1].Text == ")"):
			return line[start:i], line[i+1:]
		}
		depth += nesting(line[i])
	}
	return line[start:], nil
}

// constantsOf returns the constants that a statement gives, or none if it computes anything.
func constantsOf(statement []Token) (constants []Token) {
	if len(statement) > 2 && statement[1].Text == "=" {
		statement = statement[2:]
	}
	depth := 0
	for _, t := range statement {
		depth += nesting(t)
		switch word := strings.ToLower(t.Text); {
		case depth < 0, depth == 0 && among(";", ":", "else")(t):
			return constants
		case t.Kind == Number, t.Kind == String, word == "true", word == "false":
			constants = append(constants, t)
		case t.Kind == Word && !among("return", "nil", "Ok", "Some", "String", "from", "to_string", "to_owned", "into", "vec", "int", "string", "List", "of")(t):
			return nil
		}
	}
	return constants
}
