package source

import (
	"slices"
	"strings"
)

// This file is for Java, C and C++, where a function's type stands before its name.

func (b braces) java(start, name int) (_ Function, last int, found bool) {
	hasType := name > start && (b.isWord(name-1) || b.is(name-1, ">", "]")) && !b.is(name-2, "@") &&
		!b.is(name-1, "new", "record", "public", "protected", "private", "else")
	if !hasType || b.isControl(name) || !b.is(name+1, "(") || !b.is(b.closers[name+1]+1, "{", "throws") {
		return Function{}, 0, false
	}
	closed := b.closers[name+1]
	brace, found := b.body(closed + 1)
	if !found {
		return Function{}, 0, false
	}
	zero := "null"
	switch b.text(name - 1) {
	case "void":
		zero = ""
	case "boolean":
		zero = "false"
	case "byte", "short", "int", "long", "float", "double", "char":
		zero = "0"
	}
	return Function{Params: b.join(name+2, closed), hollow: b.atStartOf(brace, "if (true) return "+zero+";")}, b.closers[brace], true
}

var (
	// cNoise is what stands before a function's name, and is no part of its type.
	cNoise = lazily(`^.*\b(public|protected|private) : |\b(static|inline|extern|virtual|constexpr|friend|const)\b|"C"|\[ \[.*?\] \]|__attribute__ \( \(.*?\) \)|template <.*?>`)
	// cExport is a macro that marks a function for export, with the type inside it or after it.
	cExport   = lazily(`^[A-Z_][A-Z\d_]+ (?:\( (.+) \)$|(\w.*))`)
	cScalar   = lazily(`\b(char|short|int|long|unsigned|float|double|bool|s?size_t|u?int\w+_t)$|\*$`)
	cppStdish = lazily(`^(std :: )?(w?string|string_view|vector|optional|(unordered_)?(map|set)|(unique|shared)_ptr|deque|list)\b[^&:]*( :: [^&]*>)?$`)
)

func (b braces) c(start, name int) (_ Function, last int, found bool) {
	if b.isControl(name) || !b.is(name+1, "(") || name-start > maxHead {
		return Function{}, 0, false
	}
	closed, qualified := b.closers[name+1], name
	for b.is(qualified-1, "::") && b.isWord(qualified-2) {
		qualified -= 2
	}
	brace, found := b.body(closed+1, ":", "=", ",")
	typ := strings.Join(strings.Fields(cNoise().ReplaceAllString(b.join(start, qualified), "")), " ")
	if !found || !b.is(closed+1, "{", "const", "noexcept", "override", "final", "->") || !endsAsType(typ) {
		return Function{}, 0, false
	}
	if _, trailing, has := strings.Cut(b.join(closed+1, brace), "-> "); has {
		typ = trailing
	}
	function := Function{Owner: b.join(qualified, name)}
	if b.Language == CPP {
		function.Params = b.join(name+2, closed)
	}
	leave := b.cReturn(cExport().ReplaceAllString(typ, "$1$2"))
	if function.NoZero = leave == ""; function.NoZero {
		leave = "__builtin_trap();"
	}
	// The body gets a block of its own, since older C wants declarations first.
	function.hollow = append(b.atStartOf(brace, "if ((1)) { "+leave+" } {"), insert(b.Tokens[b.closers[brace]].At, "} "))
	return function, b.closers[brace], true
}

// endsAsType is false before a constructor, an operator, or a macro that a block follows.
func endsAsType(head string) bool {
	last := head[strings.LastIndexByte(head, ' ')+1:]
	return last != "" && !slices.Contains([]string{"explicit", "operator", "else", "~", ",", ":", "::", "=", ".", "->"}, last)
}

// cReturn returns "" for a type that may have no zero value.
func (b braces) cReturn(typ string) string {
	switch {
	case typ == "void", strings.HasSuffix(typ, " void"):
		return "return;"
	case b.Language == CPP && (cScalar().MatchString(typ) || cppStdish().MatchString(typ)):
		return "return {};"
	case cScalar().MatchString(typ):
		return "return 0;"
	case b.Language == C:
		return "static " + typ + " cairn_zero; return cairn_zero;"
	}
	return ""
}
