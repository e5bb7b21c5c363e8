package source

import "slices"

// Mutation is a small change to one line, which a test of that line should notice.
type Mutation struct {
	Edit
	Line int
}

var swaps = map[string]string{
	"&&": "||", "||": "&&", "and": "or", "or": "and", "+": "-", "-": "+", "*": "/", "+=": "-=", "-=": "+=",
	"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
	"true": "false", "false": "true", "True": "False", "False": "True",
}

// Mutations returns at most two for each line that has tokens between two offsets.
// The heads of loops are spared, since a loop that never ends shows nothing.
func (f *File) Mutations(from, to int) (mutations []Mutation) {
	const perLine = 2
	for _, line := range f.lines() {
		if line[0].At < from || line[0].At >= to || slices.ContainsFunc(line, among("for", "while", "assert")) {
			continue
		}
		var edits []Edit
		never, isBranch := f.neverTaken(line)
		if isBranch {
			edits = append(edits, never)
		}
		for i, t := range line {
			if swapped, ok := swaps[t.Text]; ok && f.isOperator(line, i, isBranch) {
				edits = append(edits, Edit{t.At, t.End(), swapped})
			}
		}
		if !passesErrorOn(line) {
			for _, edit := range edits[:min(len(edits), perLine)] {
				mutations = append(mutations, Mutation{edit, line[0].Line})
			}
		}
	}
	return mutations
}

// passesErrorOn is true of Go's commonest line, which few tests reach and nobody minds.
func passesErrorOn(line []Token) bool {
	n := len(line)
	return n > 4 && line[n-4].Text == "err" && line[n-3].Text == "!=" && line[n-2].Text == "nil"
}

func (f *File) isOperator(line []Token, i int, inBranch bool) bool {
	t := line[i]
	spaced := i > 0 && line[i-1].End() < t.At && (i+1 == len(line) || t.End() < line[i+1].At) // not a sign, a pointer or a type's bracket
	switch t.Text {
	case "==", "!=", "===", "!==":
		return !inBranch
	case "true", "false", "True", "False":
		return i > 0 && among("return", "=")(line[i-1]) && line[i-1].End() < t.At
	case "+", "+=":
		return spaced && !slices.ContainsFunc(line, func(t Token) bool { return t.Kind == String })
	}
	return spaced
}

// neverTaken makes the condition of a line that is the head of an if false. It stays, so that its names are still used.
func (f *File) neverTaken(line []Token) (_ Edit, ok bool) {
	first := slices.IndexFunc(line[:min(len(line), 3)], among("if", "elif")) + 1
	last, head := len(line)-1, "false && ("
	switch f.Language {
	case Python:
		ok, head = line[last].Text == ":", "False and ("
	case Go, Rust:
		ok = line[last].Text == "{" && !slices.ContainsFunc(line, among("let"))
		if init := slices.IndexFunc(line, among(";")); init >= 0 && first > 0 {
			first = init + 1
		}
	case C, CPP, Java, JavaScript, TypeScript:
		if f.Language == C {
			head = "0 && ("
		}
		depth := 0
		last = first + slices.IndexFunc(line[first:], func(t Token) bool { depth += nesting(t); return depth == 0 })
		ok = first > 0 && last > first && line[first].Text == "("
		first++
	}
	if !ok || first == 0 || first >= last {
		return Edit{}, false
	}
	from, to := line[first].At, line[last-1].End()
	return Edit{from, to, head + f.Text[from:to] + ")"}, true
}
