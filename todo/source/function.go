package source

import (
	"slices"
	"strings"
)

// Function is one that has a name and a body, and lies in no other that has.
type Function struct {
	// Owner is the class, the type or the module that it belongs to. Params is the text of its parameters.
	Owner, Name, Params string
	// At is the offset of its name, and End the one after its body.
	At, End int
	// NoZero is set if it returns a type that has no value for nothing. Hollow, it then ends the program.
	NoZero bool
	hollow []Edit
}

// Edit puts Text in the place of the bytes From one offset To another.
type Edit struct {
	From, To int
	Text     string
}

func insert(at int, text string) Edit { return Edit{at, at, text} }

// Apply makes edits that do not overlap.
func Apply(text string, edits ...Edit) string {
	var result strings.Builder
	done := 0
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int { return a.From - b.From }) {
		result.WriteString(text[done:e.From])
		result.WriteString(e.Text)
		done = e.To
	}
	return result.String() + text[done:]
}

// Functions returns a file's functions in order. known is false in a language in which they cannot be found.
// Constructors that must not return early are left out.
func (f *File) Functions() (functions []Function, known bool) {
	switch f.Language {
	case Go:
		return f.goFunctions(), true
	case Python:
		return f.pythonFunctions(), true
	case JavaScript, TypeScript:
		return f.findInBraces(braces.script), true
	case Rust:
		return f.findInBraces(braces.rust), true
	case Java:
		return f.findInBraces(braces.java), true
	case C, CPP:
		return f.findInBraces(braces.c), true
	}
	return nil, false
}

// Hollow returns the text in which these functions return their zero values at once.
// Their bodies stay, so that no import and no variable becomes unused.
func (f *File) Hollow(functions []Function) string {
	var edits []Edit
	if f.Language == JavaScript || f.Language == TypeScript {
		edits = append(edits, insert(f.firstCode(), "/* eslint-disable */ ")) // a test script often lints first
	}
	for _, function := range functions {
		edits = append(edits, function.hollow...)
	}
	return Apply(f.Text, edits...)
}

func (f *File) firstCode() int {
	for _, t := range f.Tokens {
		if t.Kind != Directive {
			return t.At
		}
	}
	return len(f.Text)
}

// text is "" outside the file.
func (f *File) text(i int) string {
	if i < 0 || i >= len(f.Tokens) {
		return ""
	}
	return f.Tokens[i].Text
}

func (f *File) is(i int, texts ...string) bool { return slices.Contains(texts, f.text(i)) }

func (f *File) isWord(i int) bool { return f.text(i) != "" && f.Tokens[i].Kind == Word }

// join returns the tokens from one index up to another, with a space between each two.
func (f *File) join(from, to int) string {
	var texts []string
	for i := from; i < to; i++ {
		texts = append(texts, f.text(i))
	}
	return strings.Join(texts, " ")
}

// closers has, for each token that opens a bracket, the index of the one that closes it. For any other it has its own.
func (f *File) closers() []int {
	closers := make([]int, len(f.Tokens))
	var open []int
	for i, t := range f.Tokens {
		closers[i] = i
		if n := nesting(t); n > 0 {
			open = append(open, i)
		} else if n < 0 && len(open) > 0 {
			closers[open[len(open)-1]] = i
			open = open[:len(open)-1]
		}
	}
	return closers
}
