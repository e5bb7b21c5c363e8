package source

import (
	"cmp"
	"slices"
	"strings"
)

var pythonZeros = map[string]string{"int": "0", "float": "0.0", "str": `""`, "bytes": `b""`, "bool": "False", "list": "[]", "dict": "{}", "set": "set()"}

func (f *File) pythonFunctions() (functions []Function) {
	closers := f.closers()
	owner, ownerEnd := "", 0
	for i := 0; i < len(f.Tokens); i++ {
		if i >= ownerEnd {
			owner = ""
		}
		isLambda := f.is(i+1, "=") && f.is(i+2, "lambda") && f.startsLine(i) && f.indent(f.Tokens[i].At) == ""
		if !isLambda && (!f.is(i, "class", "def") || !f.isWord(i+1)) {
			continue
		}
		colon, arrow := i, 0
		for ; colon < len(f.Tokens) && !f.is(colon, ":"); colon = closers[colon] + 1 {
			if f.is(colon, "->") {
				arrow = colon
			}
		}
		end := f.blockEnd(i, closers)
		switch {
		case isLambda && colon+1 < end:
			functions = append(functions, Function{Name: f.text(i), At: f.Tokens[i].At, End: f.Tokens[end-1].End(),
				hollow: []Edit{insert(f.Tokens[colon+1].At, "None if True else ")}})
		case f.is(i, "class") && owner == "":
			owner, ownerEnd = f.text(i+1), end
		case f.is(i, "def") && colon+1 < end:
			zero := "None"
			if arrow > 0 {
				zero = cmp.Or(pythonZeros[strings.ToLower(f.text(arrow+1))], zero)
			}
			if slices.ContainsFunc(f.Tokens[colon:end], func(t Token) bool { return t.Text == "yield" }) {
				zero = ""
			}
			functions = append(functions, Function{Owner: owner, Name: f.text(i + 1), At: f.Tokens[i+1].At, End: f.Tokens[end-1].End(),
				hollow: []Edit{f.pythonReturn(colon+1, zero)}})
			i = end - 1
		}
	}
	return functions
}

// pythonReturn goes before the first statement, and so after a docstring, whose examples may be tests.
func (f *File) pythonReturn(first int, zero string) Edit {
	at := f.Tokens[first].At
	if !f.startsLine(first) {
		return insert(at, "return "+zero+"; ")
	}
	return insert(at, "return "+zero+"  # type: ignore\n"+f.indent(at))
}

// blockEnd returns the index of the first token that is no part of the block whose head has the token at start.
func (f *File) blockEnd(start int, closers []int) int {
	depth := len(f.indent(f.Tokens[start].At))
	i := start + 1
	for i < len(f.Tokens) && (!f.startsLine(i) || len(f.indent(f.Tokens[i].At)) > depth) {
		i = closers[i] + 1
	}
	return i
}
